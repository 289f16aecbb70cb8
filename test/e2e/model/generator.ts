// Chooses a history's steps from its seed. Each choice sees how the steps before it ended.
import { Random } from '../differential/random.ts';
import { type Choices, type Edit, firstProject, pickWeighted, randomEdits } from './edits.ts';
import { BAD_IMAGE, type Project } from './project.ts';

/** What goes wrong in a job: the engine is killed at a write, or the server refuses every write of one object. */
export interface Fault {
  kind: 'kill' | 'forbid';
  /** How many writes, or for `forbid` how many objects, go through first. */
  after: number;
}

export interface JobOptions {
  /** The image that CI built, for the `images` input. */
  image?: string;
  only?: string;
  autoRollback?: boolean;
  fault?: Fault;
}

/** A merge or push without `job` is one whose job GitHub dropped. */
export type Step =
  | { kind: 'open'; edits: Edit[]; image?: string }
  | { kind: 'merge'; pull: number; method: 'merge' | 'squash'; job?: JobOptions }
  | { kind: 'push'; edits: Edit[]; job?: JobOptions }
  | { kind: 'rerun'; job: number }
  | { kind: 'digest' }
  | { kind: 'override'; job: JobOptions }
  | { kind: 'rollback'; manifest: string; revision?: number; fault?: Fault }
  | { kind: 'destroy'; only?: string; fault?: Fault }
  | { kind: 'meddle'; object: string; how: 'edit' | 'delete' };

export interface Situation {
  /** At the tip of the main branch. */
  project: Project;
  open: { number: number; image?: string }[];
  /** The jobs that can be run again, oldest first. */
  jobs: { outcome: 'green' | 'failed' | 'refused' | 'dropped'; hasDigest: boolean }[];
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

function jobOptions(choices: Choices, { project }: Situation, builds: boolean): JobOptions {
  const { random, fresh } = choices;
  return {
    image: builds ? `${random.chance(0.2) ? BAD_IMAGE : 'shop/app'}:${fresh('sha')}` : undefined,
    only: random.chance(choices.favours('only') ? 0.35 : 0.05) ? random.pick(project.manifests).name : undefined,
    autoRollback: random.chance(0.4),
    fault: faultOf(choices, 0.2),
  };
}

const lastOutcome = ({ jobs }: Situation) => jobs.at(-1)?.outcome;

/** To add a kind of step, add it to `Step`, give it a row here, and teach `World` to take it. */
const STEP_KINDS: Record<Step['kind'], StepKind> = {
  open: {
    // A pull request that there is no time to merge would test little.
    weight: ({ open }, stepsLeft) => (stepsLeft > open.length + 1 ? ([24, 9, 2][open.length] ?? 0) : 0),
    make(choices, { project }) {
      const image = choices.random.chance(choices.favours('image') ? 0.7 : 0.3)
        ? `shop/app:${choices.fresh('pr')}`
        : undefined;
      const count = choices.random.pick(image ? [0, 0, 1] : [0, 1, 1, 2, 2, 3]);
      return { kind: 'open', edits: randomEdits(choices, project, count), image };
    },
  },
  merge: {
    weight: ({ open }) => open.length * 14,
    make(choices, situation) {
      const { random } = choices;
      const { number, image } = random.pick(situation.open);
      const job = random.chance(0.2) ? undefined : jobOptions(choices, situation, image !== undefined);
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
    weight: (situation) => (lastOutcome(situation) === 'failed' ? 5 : Math.min(situation.jobs.length, 1)),
    make: ({ random }, { jobs }) => ({
      kind: 'rerun',
      job: random.chance(0.7) ? jobs.length - 1 : random.pick([...jobs.keys()]),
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
    weight: ({ rollbackTargets }) => (rollbackTargets.size > 0 ? 7 : 0),
    make(choices, { rollbackTargets }) {
      const [manifest, revisions] = choices.random.pick([...rollbackTargets]);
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

export class Generator {
  readonly project: Project;
  readonly #choices: Choices;

  constructor(seed: number) {
    let words = 100;
    this.#choices = {
      random: new Random(`model ${seed}`),
      fresh: (prefix) => `${prefix}${++words}`,
      favours: (kind) => new Random(`model ${seed} ${kind}`).chance(0.25),
    };
    this.project = firstProject(this.#choices);
  }

  /** A first deploy, the random steps, and a destroy. `look` tells how things stand before each. */
  *steps(look: () => Situation): Iterable<Step> {
    const choices = this.#choices;
    if (choices.random.chance(0.75)) yield { kind: 'override', job: { fault: faultOf(choices, 0.15) } };
    for (let left = RANDOM_STEPS; left > 0; left--) {
      const situation = look();
      const kinds = Object.entries(STEP_KINDS).map(([name, kind]): [StepKind, number] => [
        kind,
        kind.weight(situation, left) * (choices.favours(name) ? 3 : 1),
      ]);
      yield pickWeighted(choices.random, kinds).make(choices, situation);
    }
    const fault = faultOf(choices, 0.3);
    if (fault) yield { kind: 'destroy', fault };
    yield { kind: 'destroy' };
  }
}
