// What can be seen of one job in one target from outside: what it was asked, what it said, and the cluster before and after it.
import type { Loose } from '../../support/api.ts';
import type { Cluster } from './cluster.ts';
import type { RolloutReport } from './comments.ts';
import type { Fault, Traffic } from './faults.ts';
import type { Project } from './project.ts';

/** What a workflow run is asked to do. A rerun has the same request. */
export interface Request {
  command: 'plan' | 'apply' | 'rollback' | 'destroy';
  /** The project at the run's commit. */
  project: Project;
  /** The number of commits to the main branch before the run's. */
  position: number;
  commit?: string;
  /** The environment, if the project has any, and whether the step is the whole fleet's. */
  target?: string;
  inFleet?: boolean;
  /** The pull request that is planned, or whose merge this is. */
  pull?: number;
  /** What a person gave in place of a pull request's review. */
  byHand?: 'digest' | 'override';
  digest?: string;
  image?: string;
  only?: string;
  revision?: number;
}

export interface Observation {
  request: Request;
  before: Cluster;
  after: Cluster;
  /** Whether it says that it did all that it should in this target. */
  green: boolean;
  isRerun?: boolean;
  /** The injected fault that the job ran into. */
  fault?: Fault['kind'];
  /** The `plan-file` output. */
  plan?: Loose;
  /** The `held` output. */
  held: string[];
  errors: string;
  warnings: string;
  /** The plan comment of the request's pull request, without its hidden record. */
  comment: string;
  /** Everything that the job printed, set or posted. */
  published: string;
  /** After a green apply: the manifests that have drifted, and those that a new plan would deploy. */
  unsettled?: { drifted: string[]; pending: string[] };
  /** Recorded for an environment's apply, and for a fleet's rollback. */
  traffic?: Traffic;
  /** The target's entry in a fleet's `targets` output. */
  entry?: Loose;
}

/** What a fleet's step said as a whole, and what it did in each target. */
export interface FleetRun {
  request: Request;
  observations: Observation[];
  isRerun?: boolean;
  /** Null if it was killed. */
  exitCode: number | null;
  errors: string;
  /** The `applied` output, and the environments in the `targets` output. */
  applied?: string;
  listed?: string[];
  /** The rollout as the job summary has it, the comments that the run wrote, and the comment on its pull request. */
  summary?: RolloutReport;
  written: RolloutReport[];
  onOwnPull?: RolloutReport;
}

/** False for a target that a fleet's step never came to. */
export function tookPart({ request, entry, traffic }: Observation): boolean {
  return !request.inFleet || traffic?.firstWrite !== undefined || (entry && entry.outcome !== 'skipped') === true;
}

export function plannedChanges(plan: Loose): Loose[] {
  return plan?.manifests.flatMap(({ changes }: Loose) => changes) ?? [];
}
