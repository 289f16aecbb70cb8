import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The top of the Git repository that holds `directory`, if there is one. */
export function repositoryRoot(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : repositoryRoot(dirname(directory));
}
