import type { GitHubClient } from '../github/client.ts';
import type { WorkflowRun } from '../workflow/event.ts';
import type { Identity } from '../workflow/identity.ts';
import type { Inputs } from '../workflow/inputs.ts';
import type { GroupedLog, JobLog } from '../workflow/job-log.ts';

type TargetInputs = Pick<Inputs, 'environment' | 'context' | 'kubeconfig' | 'deployment'>;

/** What a step has, whichever cluster it works on. */
export interface Job {
  inputs: Omit<Inputs, keyof TargetInputs>;
  run: WorkflowRun;
  github: GitHubClient;
  enginePath: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** Aborts when the run is cancelled. */
  signal: AbortSignal;
  log: JobLog;
}

/** The job for one target, which is one environment on one cluster. */
export interface TargetJob extends Job, TargetInputs {
  identity: Identity;
  /** Only this user can read it, and it is removed when the step ends. */
  privateFolder: string;
  /** Set if the step may have other targets, so that this one does not speak for it. */
  inFleet?: true;
}

export interface NamedTarget {
  /** Plain text, and unique in the fleet. */
  name: string;
  file: string;
  environment?: string;
}

/** A target and its place in the order. */
export interface OrderedTarget extends NamedTarget {
  /** The names of the targets that it waits for. */
  after: string[];
  /** All that it follows, however far back, including those that `only` or `tags` leave out. */
  earlier: NamedTarget[];
}

export interface FleetJob extends TargetJob, OrderedTarget {
  inFleet: true;
  soakMs: number;
  log: GroupedLog;
}
