// Finds the files that kustomize or helmfile may read. Files are searched as text, so one that does not parse is found too.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, escapeRegExp } from 'es-toolkit';
import { KUSTOMIZATION_FILES } from '../../config/resolve/paths.ts';
import type { InputFile } from './input-words.ts';

const LARGEST_FILE = 8 * 1024 * 1024;
const MOST_FILES = 5000;
const ENV_ACTION = /\{\{-? *(?:env|requiredEnv) "(\w+)"[^{}]*\}\}/g;
const CHART_HOME = /^[^#\n]*\bchartHome["']?: *["']?([^\r\n"'#,}]+)/gm;
const HELMFILE_INPUT = /\.(?:ya?ml|json|gotmpl|tpl)$/;

function kindOf(path: string): 'file' | 'folder' | undefined {
  // Most candidates are ordinary words, and some are too long or otherwise no valid path.
  const [, stats] = attempt(() => statSync(path, { throwIfNoEntry: false }));
  if (stats?.isDirectory()) return 'folder';
  return stats?.isFile() && stats.size <= LARGEST_FILE ? 'file' : undefined;
}

/** Reads the paths that are readable files, and skips the others: the renderer reports those. */
export function readInputFiles(paths: string[]): InputFile[] {
  return paths.flatMap((path) => {
    const [, text] = attempt(() => (kindOf(path) === 'file' ? readFileSync(path, 'utf8') : null));
    return text === null ? [] : [{ path, text }];
  });
}

/** Returns every possible path in the text: each word, and each whole value, since a path may have spaces. */
function candidatesIn(text: string): string[] {
  const code = text.replace(/^\s*#.*/gm, '');
  const words = code.match(/[^\s"'`,:=[\]{}()]+/g) ?? [];
  const values = code.match(/(?<=[-:] ["']?)[^\s"':][^\r\n"':]{0,200}(?=["']?\r?$)/gm) ?? [];
  return [...new Set([...words, ...values])];
}

function readTransitively(start: string[], next: (file: InputFile) => string[]): InputFile[] {
  const paths = new Set(start);
  const files: InputFile[] = [];
  // The loop also visits the paths that it adds.
  for (const path of paths) {
    const [file] = readInputFiles([path]);
    if (!file) continue;
    if (files.push(file) >= MOST_FILES) break;
    for (const found of next(file)) paths.add(found);
  }
  return files;
}

/** A kustomization and the local files that it names, through all its bases and components. */
export function kustomizeInputs(folder: string): InputFile[] {
  const filesAt = (path: string): string[] =>
    kindOf(path) === 'folder' ? KUSTOMIZATION_FILES.map((name) => join(path, name)) : [path];
  return readTransitively(filesAt(folder), ({ path, text }) =>
    KUSTOMIZATION_FILES.includes(basename(path)) || /^apiVersion: builtin/m.test(text)
      ? candidatesIn(text).flatMap((name) => filesAt(resolve(dirname(path), name)))
      : [],
  );
}

/** The folders that a build reads from: that of each kustomization, and each `chartHome`. */
export function foldersRead(inputs: InputFile[]): string[] {
  const kustomizations = inputs.filter(({ path }) => KUSTOMIZATION_FILES.includes(basename(path)));
  const roots = kustomizations.map(({ path }) => dirname(path));
  const chartHomes = inputs.flatMap((file) => {
    const homes = [...file.text.matchAll(CHART_HOME)].map(([, home = '']) => home.trim());
    // A generator's file may serve any of the kustomizations, and its paths start from that one.
    const starts = kustomizations.includes(file) ? [dirname(file.path)] : roots;
    return starts.flatMap((start) => homes.map((home) => resolve(start, home)));
  });
  return [...new Set([...roots, ...chartHomes])];
}

/** The paths that match a pattern in which `*` stands for any part of a name. */
function expandGlob(pattern: string): string[] {
  if (!pattern.includes('*')) return [pattern];
  const name = new RegExp(`^${basename(pattern).split(/\*+/).map(escapeRegExp).join('.*')}$`);
  return expandGlob(dirname(pattern)).flatMap((folder) => {
    const [, entries] = attempt(() => readdirSync(folder));
    return (entries ?? []).filter((entry) => name.test(entry)).map((entry) => join(folder, entry));
  });
}

/**
 * Helmfiles, and the files that they name or that those name in turn. A template action in a path counts as `*`,
 * so the files of every environment are included. `root` is the first helmfile or a `helmfile.d` folder.
 */
export function helmfileInputs(root: string, valuesFiles: string[], env: NodeJS.ProcessEnv): InputFile[] {
  const start = [...(kindOf(root) === 'folder' ? expandGlob(join(root, '*')) : [root]), ...valuesFiles];
  return readTransitively(start, ({ path, text }) => {
    if (!HELMFILE_INPUT.test(path) && !start.includes(path)) return [];
    const withVariables = text.replace(ENV_ACTION, (action, name: string) => env[name] ?? action);
    const outsideActions = withVariables.replace(/\{\{`(.*?)`\}\}/g, '$1').replace(/\{\{.*?\}\}/g, '*');
    const names = new Set([outsideActions, text.replace(/%[sv]/g, '*')].flatMap(candidatesIn));
    const paths = [...names].filter(
      (name) => !name.includes('*') || HELMFILE_INPUT.test(name) || /^[\w.][^*]*\/\*$/.test(name),
    );
    const folders = [...new Set([dirname(path), dirname(root)])];
    return folders.flatMap((folder) => paths.flatMap((name) => expandGlob(resolve(folder, name))));
  });
}

/** The folders that helmfiles may use as charts: those that a `chart` field matches, and any named one with a Chart.yaml. */
export function localCharts(helmfiles: InputFile[]): string[] {
  const files = helmfiles.filter(({ text }) => /\bchart["']?:/i.test(text));
  const starts = [...new Set(helmfiles.map(({ path }) => dirname(path)))];
  const foldersAt = (names: string[]): string[] =>
    starts
      .flatMap((start) => names.flatMap((name) => expandGlob(resolve(start, name))))
      .filter((path) => kindOf(path) === 'folder');
  const texts = files.map(({ text }) => text.replace(/\{\{.*?\}\}(?:`\}\})?/g, '*'));
  const named = texts.flatMap((text) => text.match(/(?<=\bchart["']?: *["']?)[^\s"',}]+/gi) ?? []);
  const isChart = (folder: string): boolean =>
    ['Chart.yaml', ...KUSTOMIZATION_FILES].some((name) => kindOf(join(folder, name)) === 'file');
  const relativePaths = texts.flatMap(candidatesIn).filter((name) => /^[\w.].*\//.test(name));
  return [
    ...new Set([
      ...foldersAt(named.filter((name) => !name.startsWith('*'))),
      ...foldersAt(relativePaths).filter(isChart),
    ]),
  ];
}
