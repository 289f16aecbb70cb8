// The parts of the JSON documents that describe a fleet. A public contract: add fields, never change or remove one.

import type { ErrorReport } from '../base/errors.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { EnvironmentOrder } from './environments.ts';

export interface FleetEnvironment extends EnvironmentOrder {
  name: string;
  context?: string;
  stateNamespace: string;
  /** 0 without a `soak`. */
  soakMs: number;
  /** The names of the selected manifests. */
  manifests: string[];
}

/** What `--environments` selects in one file. */
export interface Fleet {
  /** All the file's environments. Empty if it has none. */
  declared: string[];
  /** The names and globs that match none. That is no error, since another file may have them. */
  unmatched: string[];
  /** The selected ones, in declared order. Empty if the check is not `ok`. */
  environments: FleetEnvironment[];
}

/** Starts the line that the engine logs when it has released the lock for a soak. The action watches for it. */
export const SOAK_BEGINS = 'soaking for ';

export type NotGreenCause =
  /** The run was refused, failed or was cancelled, or its soak was cut short. */
  | 'unfinished'
  | 'held'
  /** A manifest that the run did not select is at another commit, or not deployed. */
  | 'partial'
  | 'no-commit'
  | 'no-wait'
  | 'paused'
  | 'unhealthy'
  /** Another apply, a rollback or a destroy began during the soak. */
  | 'overtaken';

/** Green: this commit is wholly deployed, is healthy, and has stayed so for the environment's `soak`. */
export type Green =
  /** `soakedMs` is the time that this run soaked: 0 if there is no soak, or an earlier one counts. */
  | { isGreen: true; soakedMs: number }
  /** `reason` is plain text that can follow "not green: ". */
  | { isGreen: false; cause: NotGreenCause; reason: string };

export interface ManifestHistory {
  name: string;
  /** The stored deploys that changed it, oldest first, without rollbacks. `undoneBy` has the `--run-id`s of those. */
  changes: { revision: number; commit?: string; at: string; undoneBy?: string[] }[];
  /** The revision to which a rollback of the last change returns. */
  previousRevision?: number;
  /** Set if a rollback has undone the last change. */
  rolledBack?: true;
  /** When the last stored rollback began, whatever it undid. */
  lastRollbackAt?: string;
}

export interface TargetStatus {
  /** As the command was given it. */
  file: string;
  environment?: string;
  context?: string;
  /** Why the target could not be read. Its `health` is then `unknown`, and its lists are empty. */
  error?: ErrorReport;
  /** The commits at which its manifests were last deployed successfully, without repeats. */
  commits: string[];
  unfinishedCommits: string[];
  /** The last run that changed anything, which may be a rollback. */
  lastDeploy?: { at: string; commit?: string; actor?: string; pullRequests?: number[]; approvers?: string[] };
  /** The images of its live workloads, sorted. */
  images: string[];
  health: 'healthy' | 'paused' | 'unhealthy' | 'not-deployed' | 'unknown';
  notReady: { manifest: string; object: ObjectRef; reason: string }[];
  held: string[];
  /** Whether it is recorded as green, and is healthy now. Absent unless the file uses `context`, `after` or `soak`. */
  green?: boolean;
  manifests: ManifestHistory[];
}

export function unreadStatus(
  target: Pick<TargetStatus, 'file' | 'environment' | 'context'>,
  error: ErrorReport,
): TargetStatus {
  const nothing = { commits: [], unfinishedCommits: [], images: [], notReady: [], held: [], manifests: [] };
  return { ...target, error, health: 'unknown', ...nothing };
}
