// kustomize unpacks each chart that it pulls beside the kustomization, and reuses it in later builds. Building a
// private copy keeps the checkout clean, and keeps concurrent builds from seeing each other's half-written charts.
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { KUSTOMIZATION_FILES } from '../../config/resolve/paths.ts';
import type { InputFile } from '../tool/input-words.ts';

const CHART_HOME = /^[^#\n]*\bchartHome["']?: *["']?([^\r\n"'#,}]+)/gm;
const NOT_COPIED = ['.git', 'node_modules'];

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

/**
 * Copies the inputs into a new folder under `scratch`, each at its absolute path, and returns that folder.
 * Links stay links, so kustomize's load restrictions judge the copy as they would the original.
 */
export function copyInputs(inputs: InputFile[], scratch: string): string {
  const ownFolder = realpathSync(scratch);
  const copy = mkdtempSync(join(ownFolder, 'kustomize-'));
  const placed = new Map<string, string>();
  const walked = new Set([ownFolder]);

  /** Copies one entry and the folders above it. Returns its real path. */
  const place = (path: string): string => {
    if (dirname(path) === path) return path;
    const entry = join(place(dirname(path)), basename(path));
    const known = placed.get(entry);
    if (known) return known;
    const stats = lstatSync(entry);
    const real = stats.isSymbolicLink() ? place(realpathSync(entry)) : entry;
    if (stats.isSymbolicLink()) symlinkSync(join(copy, real), join(copy, entry));
    else if (stats.isDirectory()) mkdirSync(join(copy, entry));
    else if (stats.isFile()) copyFileSync(entry, join(copy, entry));
    placed.set(entry, real);
    return real;
  };
  const placeAll = (path: string): void => {
    if (!existsSync(path)) return;
    const real = place(path);
    if (walked.has(real) || !lstatSync(real).isDirectory()) return;
    walked.add(real);
    for (const name of readdirSync(real)) if (!NOT_COPIED.includes(name)) placeAll(join(real, name));
  };
  for (const path of [...foldersRead(inputs), ...inputs.map((input) => input.path)]) placeAll(path);
  return copy;
}
