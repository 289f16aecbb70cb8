// What can be seen of one job from outside: what it was asked, what it said, and the cluster before and after it.
import type { Loose } from '../../support/api.ts';
import type { Cluster } from './cluster.ts';
import type { Project } from './project.ts';

/** What a workflow run is asked to do. A rerun has the same request. */
export interface Request {
  command: 'plan' | 'apply' | 'rollback' | 'destroy';
  /** The project at the run's commit. */
  project: Project;
  /** The number of commits to the main branch before the run's. */
  position: number;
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
  green: boolean;
  /** The injected fault that the job ran into. */
  fault?: 'kill' | 'forbid';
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
}

export function plannedChanges(plan: Loose): Loose[] {
  return plan?.manifests.flatMap(({ changes }: Loose) => changes) ?? [];
}
