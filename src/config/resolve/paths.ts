import { type Stats, statSync } from 'node:fs';
import { basename, relative } from 'node:path';
import type { Field } from '../reader/findings.ts';
import { namesIn, nearestPath } from './path-advice.ts';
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
  return unchosen.length > 0
    ? `If this one depends on the environment, choose one with -e: ${unchosen.join(', ')}.`
    : '';
}

const MARKERS = {
  kustomize: { noun: 'kustomization', files: KUSTOMIZATION_FILES },
  helmfile: { noun: 'helmfile', files: [...HELMFILES, 'helmfile.d'] },
  helm: { noun: 'Chart.yaml', files: ['Chart.yaml'] },
};

/**
 * Warns of a directory that `type` cannot render, such as `overlays/{{ .Environment }}` without `-e`.
 * Only a warning, since Go Tazuna's `check` passes such a file.
 */
export function checkSourceFolder(type: keyof typeof MARKERS, path: string, field: Field, resolving: Resolving): void {
  if (!resolving.requirePaths || !statOf(path)?.isDirectory() || basename(path) === 'helmfile.d') return;
  const names = namesIn(path);
  const fitting = Object.entries(MARKERS).filter(([, { files }]) => files.some((file) => names.includes(file)));
  if (fitting.some(([found]) => found === type)) return;
  const [[other] = []] = fitting;
  const { noun } = MARKERS[type];
  const usual = type === 'kustomize' ? 'For plain YAML files, add one that lists them under "resources".' : '';
  const remedy = other
    ? `Did you mean "type: ${other}"?`
    : environmentAdvice(resolving) || `Give the folder that has the ${noun}. ${usual}`.trimEnd();
  resolving.findings.warn(field, `the path ${relative('.', path) || '.'} has no ${noun}`, remedy);
}

/** `alternative` is where the path would lead from another start that people assume. */
function missingPathAdvice(path: string, resolving: Resolving, alternative?: string): string {
  const meant = alternative && statOf(alternative) ? alternative : nearestPath(path);
  const guess = meant && `Did you mean "${relative(resolving.directory, meant)}"?`;
  const start = "Paths start from the root file's directory, in includes too.";
  return [start, environmentAdvice(resolving), guess].filter(Boolean).join(' ');
}

/** Returns `path`, having reported at `field` if it does not lead to what is expected. */
export function checkedPath(
  path: string,
  expected: 'file' | 'directory' | 'either',
  field: Field,
  resolving: Resolving,
  alternative?: string,
): string {
  if (!resolving.requirePaths) return path;
  const stats = statOf(path);
  const name = relative('.', path) || '.';
  if (!stats) {
    resolving.findings.error(field, `${name} does not exist`, missingPathAdvice(path, resolving, alternative));
  } else if (expected !== 'either' && stats.isDirectory() !== (expected === 'directory')) {
    resolving.findings.error(field, `${name} is not a ${expected}`, `Give the path of a ${expected}.`);
  }
  return path;
}
