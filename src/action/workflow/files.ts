// The files that the `file` input names.
import { existsSync, statSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { TazunaError } from '../../base/errors.ts';

/** A path that exists is never read as a glob, whatever its characters. */
function isGlob(line: string): boolean {
  return /^!|[*?[{]/.test(line) && !existsSync(line);
}

/** From the working directory, with `/`. */
export function repositoryPath(path: string): string {
  return relative('.', path).replaceAll(sep, '/');
}

/** The lines of the input, if it has several or is a glob. Empty for the path of one file. */
export function filePatternsOf(input: string): string[] {
  const lines = input.split('\n').flatMap((line) => line.trim() || []);
  return !existsSync(input) && (lines.length > 1 || lines.some(isGlob)) ? lines : [];
}

async function filesOf(line: string): Promise<string[]> {
  if (!isGlob(line)) return [repositoryPath(line)];
  const pattern = line.replace(/^!/, '');
  if (statSync(pattern, { throwIfNoEntry: false })?.isFile()) return [repositoryPath(pattern)];
  const { glob } = await import('tinyglobby');
  const found = await glob(pattern, { expandDirectories: false, ignore: ['**/node_modules/**'] });
  if (found.length > 0) return found.map(repositoryPath).sort();
  throw new TazunaError('usage', `"${line}" in the file input matches no file.`, {
    remedy: "Give paths or globs from the repository's top, one to a line, and check the repository out first.",
  });
}

/** The files in the order of their lines, each once. A line that starts with `!` leaves out what it matches. */
export async function findFiles(patterns: string[]): Promise<string[]> {
  const excludes = (line: string): boolean => line.startsWith('!') && isGlob(line);
  const matching = async (lines: string[]): Promise<string[]> => (await Promise.all(lines.map(filesOf))).flat();
  const wanted = new Set(await matching(patterns.filter((line) => !excludes(line))));
  for (const file of await matching(patterns.filter(excludes))) wanted.delete(file);
  if (wanted.size > 0) return [...wanted];
  throw new TazunaError('usage', 'The file input leaves no file to deploy.', {
    remedy: 'Add a line that does not start with "!", or leave out less.',
  });
}
