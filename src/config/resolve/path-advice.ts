// Guesses what was meant by a path that leads nowhere.
import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { nearest } from '../../base/nearest.ts';

export function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** The path that exists once each misspelt name in `path` is corrected. */
export function nearestPath(path: string): string | undefined {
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
