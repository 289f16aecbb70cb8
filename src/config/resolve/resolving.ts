import { type Stats, statSync } from 'node:fs';
import { relative } from 'node:path';
import type { Field, Findings } from '../reader/findings.ts';

/** What every step from a file's values to a project needs. */
export interface Resolving {
  /** The root file's directory. */
  directory: string;
  requirePaths: boolean;
  findings: Findings;
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Returns `path`, having reported at `field` if it does not lead to what is expected. */
export function existing(path: string, expected: 'file' | 'directory' | 'either', field: Field, to: Resolving): string {
  if (!to.requirePaths) return path;
  const stats = statOf(path);
  const name = relative('.', path) || '.';
  if (!stats) {
    to.findings.error(field, `${name} does not exist`, "Paths start from the root file's directory, in includes too.");
  } else if (expected !== 'either' && stats.isDirectory() !== (expected === 'directory')) {
    to.findings.error(field, `${name} is not a ${expected}`, `Give the path of a ${expected}.`);
  }
  return path;
}
