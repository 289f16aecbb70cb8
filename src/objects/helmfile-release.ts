// One release of a helmfile, as it is rendered and stored.
import type { JsonMap } from '../base/json.ts';
import type { TypeRef } from './object.ts';

interface Named {
  name: string;
  namespace: string;
}

export interface HelmfileRelease extends Named {
  /** Chart.yaml. */
  metadata: JsonMap;
  /** The keys of the releases that deploy before this one. */
  needs: string[];
  wait?: boolean;
  atomic?: boolean;
  timeoutMs?: number;
  /** Those of `.Release.IsUpgrade` and `.Release.Revision` that the chart reads. Absent in older state. */
  reads?: { isUpgrade?: boolean; revision?: number };
}

/** A `presync` or `postsync` command. It belongs to one checkout, so it is never stored. */
export interface SyncHook {
  /** The release's key. */
  release: string;
  event: 'presync' | 'postsync';
  command: string;
  args: string[];
  showLogs: boolean;
  /** Returns what the command printed. */
  run(signal: AbortSignal, timeoutMs: number): Promise<string>;
}

/** The type under which plans and results list a sync hook. No cluster has it. */
export const SYNC_HOOK: TypeRef = { apiVersion: 'helmfile/v1', kind: 'SyncHook' };

export function isSyncHook({ apiVersion, kind }: TypeRef): boolean {
  return apiVersion === SYNC_HOOK.apiVersion && kind === SYNC_HOOK.kind;
}

export function releaseKey({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}

/** The items that belong to the release with this key. */
export function inRelease<T extends { release?: Named }>(items: T[], key: string): T[] {
  return items.filter(({ release }) => release && releaseKey(release) === key);
}
