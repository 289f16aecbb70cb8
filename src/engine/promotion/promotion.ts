// After a successful apply: judges whether the target is green, soaks it if need be, and records the answer.
import { messageOf } from '../../base/errors.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import type { Green } from '../../contract/fleet.ts';
import { KubeError } from '../../kube/kube-error.ts';
import { refId } from '../../objects/object.ts';
import { historyOf } from '../../state/changes.ts';
import type { GreenRecord } from '../../state/records.ts';
import type { Plan } from '../planning.ts';
import type { Session } from '../session/session.ts';
import { type ListedObject, listedObjects } from '../target-health.ts';
import type { Locked } from '../under-lock.ts';
import { deploymentStamp, type NotGreen, notGreen, whyNotWhole } from './green-record.ts';
import { Observer } from './observer.ts';
import { failureOfSoak, finishSoak, OVERTAKEN, type Soak } from './soak.ts';
import { advance } from './soak-clock.ts';
import { blamesChanges, errorFor, type Stakes, stakesOf } from './verdict.ts';

const DEFAULT_TIMEOUT_MS = 10 * 60_000;

type RollbackTargets = NonNullable<ResultDocument['rollbackTargets']>;

export interface PromotionRequest {
  plan: Plan;
  commit?: string;
  wait: boolean;
  timeoutMs?: number;
  /** The record that was valid before the run. */
  earlier?: GreenRecord;
  /** Takes the lock again, and gives `work` the state as it is then. */
  relock<T>(work: (locked: Locked) => Promise<T>): Promise<T>;
  /** Called under the lock. Absent unless a failure is to be rolled back. */
  rollBack?(locked: Locked, targets: RollbackTargets): Promise<Pick<ResultDocument, 'rollbacks' | 'held'>>;
}

export interface Judgement extends Partial<Pick<ResultDocument, 'rollbacks' | 'rollbackTargets' | 'held'>> {
  green: Green;
  /** Set if the run fails. */
  error?: unknown;
}

/** Excuses the absence of what the plan left absent, such as an object that an upgrade policy lets an operator delete. */
function objectsToJudge(session: Session, { manifests }: Plan): ListedObject[] {
  const objects = manifests.flatMap((manifest) => manifest.objects);
  const absent = new Set(objects.filter(({ action, live }) => action === 'unchanged' && !live).map(({ id }) => id));
  return listedObjects(session).map((each) => (absent.has(refId(each.object)) ? { ...each, mayBeGone: true } : each));
}

/** The manifests that the run changed, in reverse order. One that it installed has no revision to return to. */
function rollbackTargetsOf({ store }: Session, changed: string[]): RollbackTargets {
  return changed.toReversed().flatMap((manifest) => {
    const record = store.records.get(manifest);
    const revision = record && typeInfoOf(record).providerValues !== 'all' && historyOf(record).previousRevision;
    return revision ? [{ manifest, revision }] : [];
  });
}

/** One run's judgement of its target. */
export class Promotion {
  readonly #unlocked: Session;
  readonly #request: PromotionRequest;
  readonly #stakes: Stakes;
  readonly #soakMs: number;

  constructor(unlocked: Session, request: PromotionRequest) {
    const { stage = { soakMs: 0, graph: new Map() }, environment } = unlocked.project;
    this.#unlocked = unlocked;
    this.#request = request;
    this.#stakes = stakesOf(stage, environment);
    this.#soakMs = stage.soakMs;
  }

  /** Takes the first look, under the apply's lock. Call the function that it returns once that lock is released. */
  async begin(locked: Locked): Promise<() => Promise<Judgement>> {
    const decided = await this.#firstLook(locked).catch((thrown: unknown) => this.#cutShort(thrown));
    if (typeof decided !== 'function') return async (): Promise<Judgement> => decided;
    return (): Promise<Judgement> => decided().catch((thrown: unknown) => this.#cutShort(thrown));
  }

  async #firstLook(locked: Locked): Promise<Judgement | (() => Promise<Judgement>)> {
    const { plan, commit, wait, earlier, timeoutMs = DEFAULT_TIMEOUT_MS, relock } = this.#request;
    const { soaks, followed } = this.#stakes;
    const gap = whyNotWhole(locked.session, commit);
    if (gap && this.#refusal(gap).error) return this.#refusal(gap);
    if (!wait) return this.#refusal(notGreen('no-wait', 'the run did not wait for its rollouts'));
    const observer = new Observer(this.#unlocked, objectsToJudge(locked.session, plan), { followsPods: soaks });
    const troubles = await observer.look({ whole: true });
    const last = { at: performance.now(), troubles };
    // The objects that soaked are still running. A crash loop can look healthy for a moment, so restarts count too.
    const isUnchanged = earlier !== undefined && !plan.document.hasChanges && troubles.length === 0;
    const hasSoaked = isUnchanged && !(await observer.sawRestartSince(Date.now() - this.#soakMs));
    const rules = { soakMs: hasSoaked ? 0 : this.#soakMs, timeoutMs: soaks || followed ? timeoutMs : 0 };
    const begun = { rules, clock: advance({ lapses: 0 }, last, rules), last };
    const soakMs = hasSoaked ? earlier.soakMs : this.#soakMs;
    if (begun.clock.end) return this.#conclude(locked, begun, soakMs);
    const stamp = deploymentStamp(locked.session);
    return async (): Promise<Judgement> => {
      const soak = await finishSoak(this.#unlocked, observer, stamp, begun);
      if (soak === 'overtaken') return this.#refusal(OVERTAKEN);
      const failure = failureOfSoak(soak);
      if (failure?.cause === 'unfinished') return this.#refusal(failure);
      return relock(async (again) =>
        deploymentStamp(again.session) === stamp ? this.#conclude(again, soak, soakMs) : this.#refusal(OVERTAKEN),
      );
    };
  }

  /** Under the lock. `soakMs` is how long the deployment has soaked, in this run or an earlier one. */
  async #conclude(locked: Locked, soak: Soak, soakMs: number): Promise<Judgement> {
    const { session } = locked;
    const { store } = session;
    const { plan, commit = '', rollBack } = this.#request;
    const failure = failureOfSoak(soak) ?? whyNotWhole(session, commit);
    // Another run of the same commit may have recorded it as green during this soak.
    const { green: _, ...project } = store.project;
    const green = { commit, stamp: deploymentStamp(session), soakMs };
    await store.saveProject(failure ? project : { ...project, green });
    if (!failure) return { green: { isGreen: true, soakedMs: soak.rules.soakMs } };
    const changed = plan.document.manifests.flatMap(({ name, status, changes }) =>
      status === 'deploy' && changes.length > 0 ? name : [],
    );
    const targets =
      failure.cause === 'unhealthy' && blamesChanges(soak, changed) && rollbackTargetsOf(session, changed);
    if (!targets || targets.length === 0) return this.#refusal(failure);
    return { ...this.#refusal(failure), rollbackTargets: targets, ...(await rollBack?.(locked, targets)) };
  }

  #refusal(green: NotGreen): Judgement {
    return { green, error: errorFor(green, this.#stakes, this.#unlocked.project.environment) };
  }

  #cutShort(thrown: unknown): Judgement {
    const { signal } = this.#unlocked.runContext;
    if (signal.aborted) return { green: notGreen('unfinished', 'the run was cancelled'), error: signal.reason };
    const green = notGreen('unfinished', `its health could not be judged: ${messageOf(thrown)}`);
    return thrown instanceof KubeError ? this.#refusal(green) : { green, error: thrown };
  }
}
