// Chooses a history's steps from its seed. Each choice sees how the steps before it ended.
import { Random } from '../differential/random.ts';
import { type Choices, type Edit, firstEnvironments, firstProject, pickWeighted, randomEdits } from './edits.ts';
import type { Fault } from './faults.ts';
import { environmentOf } from './fleet.ts';
import { BAD_IMAGE, type Project } from './project.ts';

export interface JobOptions {
  /** The image that CI built, for the `images` input. */
  image?: string;
  only?: string;
  autoRollback?: boolean;
  fault?: Fault;
}

/**
 * A merge or push without `job` is one whose job GitHub dropped. In a fleet, `target` is the one that has the fault, or
 * that is alone rolled back, destroyed or edited by hand.
 */
export type Step = { target?: string } & (
  | { kind: 'open'; edits: Edit[]; image?: string; fault?: Fault }
  | { kind: 'update'; pull: number }
  | { kind: 'preview'; pull: number }
  | { kind: 'switch' }
  | { kind: 'merge'; pull: number; method: 'merge' | 'squash'; job?: JobOptions }
  | { kind: 'push'; edits: Edit[]; job?: JobOptions }
  | { kind: 'rerun'; job: number }
  | { kind: 'digest' }
  | { kind: 'override'; job: JobOptions }
  | { kind: 'rollback'; manifest: string; revision?: number; fault?: Fault; inFleet?: boolean }
  | { kind: 'destroy'; only?: string; fault?: Fault }
  | { kind: 'meddle'; object: string; how: 'edit' | 'delete' }
);

export interface Situation {
  /** At the tip of the main branch. */
  project: Project;
  /** Whether the workflow has one step for all targets. */
  inFleet: boolean;
  open: { number: number; image?: string }[];
  /** The jobs that can be run again, oldest first. */
  jobs: { outcome: 'green' | 'failed' | 'refused' | 'dropped'; command: string; hasDigest: boolean }[];
  /** By manifest, the revisions that a rollback can return to. */
  rollbackTargets: Map<string, number[]>;
  /** The live ConfigMaps and Secrets that are no hooks. */
  editable: string[];
}

interface StepKind {
  /** Zero when the step cannot be taken. */
  weight(situation: Situation, stepsLeft: number): number;
  make(choices: Choices, situation: Situation): Step;
}

function faultOf({ random, favours }: Choices, probability: number): Fault | undefined {
  if (!random.chance(favours('fault') ? probability + 0.25 : probability)) return undefined;
  return random.pick([
    { kind: 'kill', after: random.pick([0, 1, 2, 3, 4, 5, 6, 8]) },
    { kind: 'forbid', after: random.pick([0, 0, 1]) },
  ]);
}

/** The faults that only a project with environments has. */
function rolloutFaultOf({ random, target }: Choices, { project, inFleet }: Situation): Fault | undefined {
  const environment = environmentOf(project, target);
  if (!environment || !random.chance(0.35)) return undefined;
  return pickWeighted<Fault>(random, [
    [{ kind: 'unreachable' }, 2],
    [{ kind: 'crash' }, environment.soaks ? 4 : 0],
    [{ kind: 'kill', when: 'soaking' }, environment.soaks ? 2 : 0],
    [{ kind: 'kill', when: 'between waves' }, inFleet && environment.after.length > 0 ? 3 : 0],
  ]);
}

const sometimesUnreachable = ({ random, target }: Choices): Fault | undefined =>
  target && random.chance(0.08) ? { kind: 'unreachable' } : undefined;

function jobOptions(choices: Choices, situation: Situation, builds: boolean): JobOptions {
  const { random, fresh } = choices;
  const { project } = situation;
  return {
    image: builds ? `${random.chance(0.2) ? BAD_IMAGE : 'shop/app'}:${fresh('sha')}` : undefined,
    only: random.chance(choices.favours('only') ? 0.35 : 0.05) ? random.pick(project.manifests).name : undefined,
    autoRollback: random.chance(0.4),
    fault: rolloutFaultOf(choices, situation) ?? faultOf(choices, 0.2),
  };
}

const lastOutcome = ({ jobs }: Situation) => jobs.at(-1)?.outcome;
/** What a fleet's rollback most needs after it is an unrelated merge, so such a history leans that way. */
const followsFleetRollback = ({ inFleet, jobs }: Situation) => inFleet && jobs.at(-1)?.command === 'rollback';

/** To add a kind of step, add it to `Step`, give it a row here, and teach `World` to take it. */
const STEP_KINDS: Record<Step['kind'], StepKind> = {
  open: {
    // A pull request that there is no time to merge would test little.
    weight: ({ open }, stepsLeft) => (stepsLeft > open.length + 1 ? ([24, 9, 2][open.length] ?? 0) : 0),
    make(choices, situation) {
      const { project } = situation;
      const builds = choices.random.chance(choices.favours('image') ? 0.7 : 0.3) && !followsFleetRollback(situation);
      const image = builds ? `shop/app:${choices.fresh('pr')}` : undefined;
      const count = choices.random.pick(image ? [0, 0, 1] : [choices.target ? 2 : 0, 1, 1, 2, 2, 3]);
      return { kind: 'open', edits: randomEdits(choices, project, count), image, fault: sometimesUnreachable(choices) };
    },
  },
  update: {
    weight: ({ open, inFleet }) => (inFleet ? open.length * 2 : 0),
    make: ({ random }, { open }) => ({ kind: 'update', pull: random.pick(open).number }),
  },
  preview: {
    weight: ({ project, open }) => (project.environments ? open.length * 4 : 0),
    make: ({ random }, { open }) => ({ kind: 'preview', pull: random.pick(open).number }),
  },
  switch: {
    weight: ({ project, inFleet, open }) => (project.environments && !inFleet ? open.length * 30 : 0),
    make: () => ({ kind: 'switch' }),
  },
  merge: {
    weight: ({ open, inFleet }) => open.length * (inFleet ? 30 : 14),
    make(choices, situation) {
      const { random } = choices;
      const { number, image } = random.pick(situation.open);
      const job = random.chance(situation.inFleet ? 0.12 : 0.2)
        ? undefined
        : jobOptions(choices, situation, image !== undefined);
      return { kind: 'merge', pull: number, method: random.pick(['merge', 'squash']), job };
    },
  },
  push: {
    weight: () => 1,
    // Most of these jobs are dropped, because the action waits 15 seconds before it refuses one.
    make: (choices, { project }) => ({
      kind: 'push',
      edits: randomEdits(choices, project, 1),
      job: choices.random.chance(0.25) ? {} : undefined,
    }),
  },
  rerun: {
    weight(situation) {
      const { jobs, inFleet } = situation;
      if (lastOutcome(situation) === 'failed') return inFleet ? 12 : 5;
      if (inFleet && jobs.length > 1) return followsFleetRollback(situation) ? 6 : 2;
      return Math.min(jobs.length, 1);
    },
    make: ({ random }, { jobs, inFleet }) => ({
      kind: 'rerun',
      job: random.chance(inFleet && jobs.at(-1)?.command === 'apply' && jobs.at(-1)?.outcome === 'green' ? 0.1 : 0.7)
        ? jobs.length - 1
        : random.pick([...jobs.keys()]),
    }),
  },
  digest: {
    weight: (situation) => (lastOutcome(situation) === 'refused' && situation.jobs.at(-1)?.hasDigest ? 12 : 0),
    make: () => ({ kind: 'digest' }),
  },
  override: {
    weight: (situation) => (lastOutcome(situation) === 'refused' ? 1 : 0),
    make: (choices, situation) => ({ kind: 'override', job: jobOptions(choices, situation, false) }),
  },
  rollback: {
    weight(situation) {
      if (situation.rollbackTargets.size === 0) return 0;
      if (!situation.inFleet) return 7;
      if (followsFleetRollback(situation)) return 2;
      // The followers do not have what a failed rollout brought, so they depend on this rollback.
      return lastOutcome(situation) === 'failed' ? 30 : 14;
    },
    make(choices, { rollbackTargets, inFleet }) {
      const [manifest, revisions] = choices.random.pick([...rollbackTargets]);
      if (inFleet && choices.random.chance(0.5)) {
        return { kind: 'rollback', manifest, inFleet, fault: sometimesUnreachable(choices) ?? faultOf(choices, 0.3) };
      }
      const revision = choices.random.chance(0.3) ? choices.random.pick(revisions) : undefined;
      return { kind: 'rollback', manifest, revision, fault: faultOf(choices, 0.3) };
    },
  },
  destroy: {
    weight: ({ jobs }) => (jobs.length > 1 ? 1 : 0),
    make: (choices, { project }) => ({
      kind: 'destroy',
      only: choices.random.chance(0.6) ? choices.random.pick(project.manifests).name : undefined,
      fault: faultOf(choices, 0.6),
    }),
  },
  meddle: {
    weight: ({ editable }) => Math.min(editable.length, 1),
    make: ({ random }, { editable }) => ({
      kind: 'meddle',
      object: random.pick(editable),
      how: random.pick(['edit', 'delete']),
    }),
  },
};

const RANDOM_STEPS = 11;
/** A seed that this divides runs a fleet. */
const FLEET_SEEDS = 4;

export class Generator {
  readonly project: Project;
  /** Whether the workflow starts with one step for all targets. */
  readonly inFleet: boolean = false;
  readonly #choices: Choices;

  constructor(seed: number) {
    let words = 100;
    this.#choices = {
      random: new Random(`model ${seed}`),
      fresh: (prefix) => `${prefix}${++words}`,
      favours: (kind) => new Random(`model ${seed} ${kind}`).chance(0.25),
    };
    this.project = firstProject(this.#choices);
    if (seed % FLEET_SEEDS !== 0) return;
    this.project.environments = firstEnvironments(this.#choices);
    this.inFleet = this.#choices.random.chance(0.7);
  }

  /** A first deploy, the random steps, and a destroy. `look` tells how things stand for a target before each. */
  *steps(look: (target?: string) => Situation): Iterable<Step> {
    const first = this.#choicesAmong(this.project);
    if (first.random.chance(0.75)) {
      yield { kind: 'override', job: { fault: faultOf(first, 0.15) }, target: first.target };
    }
    for (let left = RANDOM_STEPS; left > 0; left--) {
      const choices = this.#choicesAmong(look().project);
      const situation = look(choices.target);
      const kinds = Object.entries(STEP_KINDS).map(([name, kind]): [StepKind, number] => [
        kind,
        kind.weight(situation, left) * (choices.favours(name) ? 3 : 1),
      ]);
      yield { ...pickWeighted(choices.random, kinds).make(choices, situation), target: choices.target };
    }
    const last = this.#choicesAmong(look().project);
    const fault = faultOf(last, 0.3);
    if (fault) yield { kind: 'destroy', fault, target: last.target };
    yield { kind: 'destroy', target: last.target };
  }

  /** Picks the step's target. The first is picked twice as often, since the others depend on it. */
  #choicesAmong({ environments }: Project): Choices {
    const target = environments && this.#choices.random.pick([environments[0], ...environments]).name;
    return { ...this.#choices, target };
  }
}
