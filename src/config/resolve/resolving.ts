import { type Stats, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Field, Findings } from '../reader/findings.ts';

/** What every step from a file's values to a project needs. */
export interface Resolving {
  /** The root file's directory. */
  directory: string;
  requirePaths: boolean;
  /** The declared environments, when none was chosen: a templated path is then likely to be incomplete. */
  unchosen: string[];
  findings: Findings;
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

function environmentAdvice({ unchosen }: Resolving): string {
  return unchosen.length > 0 ? `If this one depends on the environment, choose one: ${unchosen.join(', ')}.` : '';
}

/** Without `-e`, `overlays/{{ .Environment }}` is a directory that exists and cannot be built. */
export function checkOverlayChosen(path: string, field: Field, to: Resolving): void {
  if (!to.requirePaths || to.unchosen.length === 0 || !statOf(path)?.isDirectory()) return;
  if (KUSTOMIZATION_FILES.some((name) => statOf(join(path, name)))) return;
  to.findings.warn(field, `the path ${relative('.', path) || '.'} has no kustomization`, environmentAdvice(to));
}

/** Returns `path`, having reported at `field` if it does not lead to what is expected. */
export function existing(path: string, expected: 'file' | 'directory' | 'either', field: Field, to: Resolving): string {
  if (!to.requirePaths) return path;
  const stats = statOf(path);
  const name = relative('.', path) || '.';
  if (!stats) {
    const remedy = `Paths start from the root file's directory, in includes too. ${environmentAdvice(to)}`;
    to.findings.error(field, `${name} does not exist`, remedy.trimEnd());
  } else if (expected !== 'either' && stats.isDirectory() !== (expected === 'directory')) {
    to.findings.error(field, `${name} is not a ${expected}`, `Give the path of a ${expected}.`);
  }
  return path;
}
