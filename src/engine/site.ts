import { type LoadOptions, loadProject } from '../config/load.ts';
import { withConnection } from './connection.ts';
import { readState, refuseForeignState, type Site } from './history.ts';
import type { Host } from './host.ts';

export interface SiteOptions extends Pick<LoadOptions, 'requirePaths' | 'strictNames'> {
  /** False for commands that only show state: they work in any context, and on any project's state. */
  guarded: boolean;
  concurrency?: number;
}

export const READING_STATE: SiteOptions = { guarded: false, requirePaths: false, strictNames: false };

/** Loads the project, passes the guards and reads state. Nothing is written. */
export async function withSite<T>(host: Host, options: SiteOptions, work: (site: Site) => Promise<T>): Promise<T> {
  const { file, environment, log } = host;
  const project = await loadProject({ ...options, file, environment, requireEnvironment: options.guarded }, log);
  return withConnection(host, project, options, async (connection) => {
    const site = { host, project, ...connection, ...(await readState(connection, project)) };
    if (options.guarded) refuseForeignState(site);
    return work(site);
  });
}
