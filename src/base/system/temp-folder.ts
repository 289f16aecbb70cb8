import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Calls `use` with a new private folder in `parent`, and removes the folder when `use` ends or fails. */
export async function withTempFolder<T>(parent: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(parent, `${name}-`));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
