import { type Stats, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Field } from '../reader/findings.ts';
import type { Resolving } from './resolving.ts';

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const HELMFILES = ['helmfile.yaml.gotmpl', 'helmfile.yaml', 'helmfile.yml.gotmpl', 'helmfile.yml'];

function environmentAdvice({ unchosen }: Resolving): string {
  return unchosen.length > 0 ? `If this one depends on the environment, choose one: ${unchosen.join(', ')}.` : '';
}

/** Only a warning, since Go Tazuna's `check` passes such a file. */
export function checkHasKustomization(path: string, field: Field, resolving: Resolving): void {
  if (!resolving.requirePaths || !statOf(path)?.isDirectory()) return;
  if (KUSTOMIZATION_FILES.some((name) => statOf(join(path, name)))) return;
  const name = relative('.', path) || '.';
  const remedy = environmentAdvice(resolving) || 'Add a kustomization.yaml there, or give the directory that has one.';
  resolving.findings.warn(field, `the path ${name} has no kustomization`, remedy);
}

/** Returns `path`, having reported at `field` if it does not lead to what is expected. */
export function checkedPath(
  path: string,
  expected: 'file' | 'directory' | 'either',
  field: Field,
  resolving: Resolving,
): string {
  if (!resolving.requirePaths) return path;
  const stats = statOf(path);
  const name = relative('.', path) || '.';
  if (!stats) {
    const remedy = `Paths start from the root file's directory, in includes too. ${environmentAdvice(resolving)}`;
    resolving.findings.error(field, `${name} does not exist`, remedy.trimEnd());
  } else if (expected !== 'either' && stats.isDirectory() !== (expected === 'directory')) {
    resolving.findings.error(field, `${name} is not a ${expected}`, `Give the path of a ${expected}.`);
  }
  return path;
}
