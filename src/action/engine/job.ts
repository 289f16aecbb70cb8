import type { GitHubClient } from '../github/client.ts';
import type { WorkflowRun } from '../workflow/event.ts';
import type { Identity } from '../workflow/identity.ts';
import type { Inputs } from '../workflow/inputs.ts';

/** All that a command works with. */
export interface Job {
  inputs: Inputs;
  run: WorkflowRun;
  identity: Identity;
  github: GitHubClient;
  env: NodeJS.ProcessEnv;
  enginePath: string;
  /** Only this user can read it, and it is removed when the step ends. */
  privateFolder: string;
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** Aborts when the run is cancelled. */
  signal: AbortSignal;
}
