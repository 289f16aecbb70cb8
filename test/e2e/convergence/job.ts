// What a scenario gives a case to run, and how the engine is run for it.
import { join } from 'node:path';
import type { Loose } from '../../support/api.ts';
import type { Rule } from '../../support/fault-proxy.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { runWarm } from '../../support/warm-runs.ts';

export interface Attempt {
  /** Has the `KUBECONFIG` that leads through the fault proxy. */
  env: NodeJS.ProcessEnv & { KUBECONFIG: string };
  /** Kills the run. */
  signal: AbortSignal;
}

export interface Ending {
  green: boolean;
  killed: boolean;
  output: string;
  /** The manifests of the plan that a green run carried out. */
  planned?: Loose[];
}

/** A command that is run again until it is green. */
export interface Job {
  run(attempt: Attempt): Promise<Ending>;
  /** The manifests of the reviewed plans. A command without a review may do what its undisturbed run planned. */
  reviewed?: Loose[];
  /** What the review printed or published. */
  reviewOutput?: string;
  /** The commit that is deployed, if it differs between sandboxes. */
  commit?: string;
  /** The objects that must be there in the end, with their namespaces. */
  wanted: Loose[];
  /** Its hooks may be left out after a fault. */
  mayDropHooks?: boolean;
  /** The manifests that the next plan would deploy. */
  pending(): Promise<string[]>;
  /** Runs it with a change in the source that was not reviewed. */
  smuggle?(attempt: Attempt): Promise<Ending>;
  /** Rules that add to `early` each follower that starts too soon. */
  watchOrder?(early: string[]): Rule[];
  /** The job is not rerun. This one takes its place. */
  successor?(): Promise<Job>;
  stop?(): Promise<void>;
}

export interface Scenario {
  /** Its row in the counts. */
  name: string;
  /** The ends of the names of its namespaces, besides the sandbox's own. Default: that of the state. */
  namespaces?: string[];
  /** Deploys what is there before, and has the job reviewed. */
  arrange(sandbox: Sandbox): Promise<Job>;
}

/** The process is reused unless it is killed. */
export async function runEngine(sandbox: Sandbox, args: string[], { env, signal }: Attempt): Promise<Ending> {
  const outcome = await runWarm(join(sandbox.testbed.actionFolder, 'dist', 'tazuna.js'), {
    args: [...args, '--timeout=3m', '--output=json'],
    cwd: sandbox.dir,
    env: { ...sandbox.env, ...env },
    signal,
  });
  const green = outcome.code === 0;
  const planned = green ? outcome.json.plan?.manifests : undefined;
  return { green, killed: outcome.signal === 'SIGKILL', output: outcome.output, planned };
}

export function pendingIn({ hasChanges, manifests }: Loose): string[] {
  const names = manifests.flatMap(({ name, status }: Loose) => (['unchanged', 'held'].includes(status) ? [] : name));
  return hasChanges && names.length === 0 ? ['something'] : names;
}
