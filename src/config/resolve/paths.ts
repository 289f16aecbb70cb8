// Checks the paths that tazuna.yaml names, and guesses what a wrong one was meant to be.
import { existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { nearest } from '../../base/nearest.ts';
import type { Field, Findings } from '../reader/findings.ts';
import type { ManifestInput } from '../schema/manifest.ts';

export type PathKind = 'file' | 'directory' | 'either';

export interface ResolveContext {
  /** The root file's directory, where paths start. */
  directory: string;
  requirePaths: boolean;
  /** The declared environments, if none was chosen with `-e`. A templated path may then be incomplete. */
  environmentChoices: string[];
  findings: Findings;
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** The path that exists once each misspelt name in `path` is corrected. */
function nearestPath(path: string): string | undefined {
  if (existsSync(path)) return path;
  const parent = dirname(path) === path ? undefined : nearestPath(dirname(path));
  const name = parent && nearest(basename(path), namesIn(parent));
  return parent && name ? join(parent, name) : undefined;
}

function inAncestorOf(directory: string, name: string): string | undefined {
  const parent = dirname(directory);
  if (parent === directory || existsSync(join(directory, '.git'))) return undefined;
  return existsSync(join(parent, name)) ? join(parent, name) : inAncestorOf(parent, name);
}

/** The remedy for a missing root file: it may be `tazuna.yml`, or further up in the repository. */
export function rootFileAdvice(file: string): string {
  const found = nearestPath(file) ?? inAncestorOf(dirname(file), basename(file));
  return found
    ? `If you mean ${relative('.', found)}, give that path with -f.`
    : 'Give its path with -f, or create it with `tazuna init`.';
}

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
export const HELMFILES = ['helmfile.yaml.gotmpl', 'helmfile.yaml', 'helmfile.yml.gotmpl', 'helmfile.yml'];
export const MANIFEST_FILE = /\.(ya?ml|json)$/i;

function environmentAdvice({ environmentChoices }: ResolveContext): string {
  if (environmentChoices.length === 0) return '';
  return `If this one depends on the environment, choose one with -e: ${environmentChoices.join(', ')}.`;
}

const MARKERS = {
  kustomize: { noun: 'kustomization', files: KUSTOMIZATION_FILES },
  helmfile: { noun: 'helmfile', files: [...HELMFILES, 'helmfile.d'] },
  helm: { noun: 'Chart.yaml', files: ['Chart.yaml'] },
};
type FolderType = keyof typeof MARKERS;

/** The manifest type that renders a folder with these names in it. */
export function folderTypeOf(names: string[]): string | undefined {
  return Object.entries(MARKERS).find(([, { files }]) => files.some((file) => names.includes(file)))?.[0];
}

/**
 * Reports a folder that `type: yaml` must not read. Without `-e`, `envs/{{ .Environment }}` is the parent of every
 * environment's folder, and reading it recursively would deploy them all.
 */
export function checkYamlFolder(path: string, entry: ManifestInput, context: ResolveContext): void {
  if (!entry.path || !context.requirePaths) return;
  const names = namesIn(path);
  const other = folderTypeOf(names);
  const environment = context.environmentChoices.find((name) => names.includes(name));
  const report = (fault: string, remedy: string): void =>
    context.findings.error([entry, 'path'], `the path ${relative('.', path) || '.'} ${fault}`, remedy);
  if (other) report('is not plain YAML', `Did you mean "type: ${other}"?`);
  else if (environment) report(`holds the folder of environment ${environment}`, environmentAdvice(context));
}

/**
 * Warns of a directory that `type` cannot render, such as `overlays/{{ .Environment }}` without `-e`.
 * Only a warning, since Go Tazuna's `check` passes such a file.
 */
export function checkSourceFolder(type: FolderType, path: string, entry: ManifestInput, context: ResolveContext): void {
  if (!entry.path || !context.requirePaths || !statOf(path)?.isDirectory() || basename(path) === 'helmfile.d') return;
  const names = namesIn(path);
  const fitting = Object.entries(MARKERS).filter(([, { files }]) => files.some((file) => names.includes(file)));
  if (fitting.some(([found]) => found === type)) return;
  const [[other] = []] = fitting;
  const { noun } = MARKERS[type];
  const usual = type === 'kustomize' ? 'For plain YAML files, use "type: yaml".' : '';
  const remedy = other
    ? `Did you mean "type: ${other}"?`
    : environmentAdvice(context) || `Give the folder that has the ${noun}. ${usual}`.trimEnd();
  context.findings.warn([entry, 'path'], `the path ${relative('.', path) || '.'} has no ${noun}`, remedy);
}

/** `alternative` is what the path would be from another likely starting folder, such as the chart's. */
function missingPathAdvice(path: string, context: ResolveContext, alternative?: string): string {
  const meant = alternative && statOf(alternative) ? alternative : nearestPath(path);
  const guess = meant && `Did you mean "${relative(context.directory, meant)}"?`;
  const start = "Paths start from the root file's directory, in includes too.";
  return [start, environmentAdvice(context), guess].filter(Boolean).join(' ');
}

/** Returns `path`. Reports at `field` if it does not exist, or is not the `expected` kind. */
export function checkedPath(
  path: string,
  expected: PathKind,
  field: Field,
  context: ResolveContext,
  alternative?: string,
): string {
  if (!context.requirePaths) return path;
  const stats = statOf(path);
  const name = relative('.', path) || '.';
  if (!stats) {
    context.findings.error(field, `${name} does not exist`, missingPathAdvice(path, context, alternative));
  } else if (expected !== 'either' && stats.isDirectory() !== (expected === 'directory')) {
    context.findings.error(field, `${name} is not a ${expected}`, `Give the path of a ${expected}.`);
  }
  return path;
}
