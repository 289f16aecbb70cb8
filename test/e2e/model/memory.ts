// What the invariants remember of a history: what was reviewed, deployed and rolled back. It never asks the product
// what should have happened.
import { type Cluster, changesBetween, isChange, type Revision, revisionsBetween } from './cluster.ts';
import { deleteFact, factsNeeded, factsShown, liveOf, stoppedRecreates, valueFact, valueFacts } from './facts.ts';
import { SOAK_MS } from './fleet.ts';
import type { Observation, Request } from './observation.ts';
import { BAD_IMAGE, type Item, isHook, isWorkload, itemsOf } from './project.ts';

export const MENTIONS_ROLLBACK = /roll(ed|s)? ?back/i;
const IMPORTED = 'imported from Helm';

/** Whether the item is one object with the item's name, which stays between deploys. */
export const isPlain = (item: string) => /^(map|secret|app)-/.test(item);

interface Review {
  shown: string[];
  needed: string[];
  mentionsRollback: boolean;
  /** The position of the commit that it was planned on. */
  position: number;
  /** The values of `disturbances` and `rollbacks` when it was planned. */
  disturbances: number;
  rollbacks: number;
}

/** The source of a manifest's items, in a form that can be compared. */
export function signatureOf(items: Item[]): string {
  const texts = items.map(({ name, values, keep, broken }) => [name, values.ALPHA, values.BETA, !keep, !broken].join());
  return texts.sort().join(' ');
}

function ownersOf({ manifests }: Cluster, item: string): string[] {
  return manifests.filter(({ inventory }) => inventory.includes(item)).map(({ name }) => name);
}

export function targetOf({ description = '' }: Revision): number {
  return Number(/rollback to (\d+)/.exec(description)?.[1]);
}

export class Memory {
  readonly reviews = new Map<number, Review>();
  /** The pull requests that were merged, with their positions on the main branch. */
  readonly merged = new Map<number, number>();
  /** The position of the last commit that was wholly deployed, and of the newest that a job began to deploy. */
  deployed = -1;
  attempted = -1;
  /** The position of the last commit that a job deployed any part of with success. */
  partlyDeployed = -1;
  /** Counts the events after which an earlier plan may rightly be out of date. */
  disturbances = 0;
  rollbacks = 0;
  /** The facts of the plans that a person accepted by hand, with the positions of their commits. */
  readonly acceptedByHand: { facts: string[]; position: number }[] = [];
  /** What each revision holds, by manifest and number. */
  readonly revisions = new Map<string, Item[]>();
  /** The Helm release that each manifest was last deployed as, and what each release's last success holds. */
  readonly #releaseNames = new Map<string, string | undefined>();
  readonly #releaseItems = new Map<string | undefined, Item[]>();
  /** The facts that a rollback removed from the cluster, and the signatures of the sources that it undid. */
  readonly undoneFacts = new Set<string>();
  readonly undoneSources = new Set<string>();
  /** By item: the manifest whose rollback created it again, after a deploy had dropped it. */
  readonly undoneRemovals = new Map<string, string>();
  /** The revision that each rollback was meant to restore when it first ran. */
  readonly rollbackTargets = new Map<Request, number | undefined>();
  readonly #unfinishedTargets = new Map<string, number | undefined>();
  /** The UIDs of the objects that someone else made. */
  readonly strangers = new Set<string>();
  /** The names that may outlive the source: they were marked to be kept, or a stranger made them. */
  readonly mayStay = new Set<string>();
  /** An image that cannot be pulled was given, and no later one has been deployed. */
  badImage = false;
  /** By workload: the image from CI that a job last began to deploy. */
  readonly lastImages = new Map<string, string>();
  /** The values of the hooks and Jobs that a job deleted in order to recreate them, and then stopped. */
  readonly halfRecreated = new Set<string>();
  /** The last apply that was refused. */
  refused?: Observation;
  /** The position of each commit that a job began to deploy. */
  readonly positions = new Map<string | undefined, number>();
  #soaked = false;

  /** A pull request that moves objects or changes a manifest's type is independent of no other that overlaps with it. */
  noteMerge(pull: number, position: number, restructures = false): void {
    this.merged.set(pull, position);
    const review = this.reviews.get(pull);
    if (!restructures) return;
    const wasAlone = review?.position === position - 1 && review.disturbances === this.disturbances;
    this.disturbances++;
    if (wasAlone) review.disturbances++;
  }

  /** The reviews of the pull requests that were merged after position `since`, up to the request's own. */
  reviewsFor({ position, pull }: Request, since: number): Review[] {
    const counts = ([number, at]: [number, number]) => number === pull || (at > since && at <= position);
    return [...this.merged].filter(counts).flatMap(([number]) => this.reviews.get(number) ?? []);
  }

  /**
   * The revision that a rollback must restore: the one asked for, that of an unfinished rollback, or the last success
   * before the latest deploy. Where it is undefined, the rollback is held to the target that it records.
   */
  intendedTarget({ request, before }: Observation): number | undefined {
    if (request.command !== 'rollback') return undefined;
    if (request.revision || this.rollbackTargets.has(request))
      return request.revision ?? this.rollbackTargets.get(request);
    const { revisions: all = [], uninstalling } = before.manifests.find(({ name }) => name === request.only) ?? {};
    // A fleet's rollback undoes the last deploy that changed something.
    const revisions = request.inFleet ? all.slice(0, all.findLastIndex(isChange) + 1) : all;
    const last = revisions.at(-1);
    if (last?.type === 'rollback') return this.#unfinishedTargets.get(last.content + last.number);
    // After a failed destroy, it is the destroy that is undone, and not the deploy before it.
    if (uninstalling && !request.inFleet && last?.status === 'succeeded') return last.number;
    const earlier = revisions
      .slice(0, -1)
      .findLast(({ type, status }) => status === 'succeeded' || type === 'rollback');
    return last?.type !== 'delete' && earlier?.status === 'succeeded' ? earlier.number : undefined;
  }

  /** The items that the manifest to roll back has deployed without, and that another one has begun to deploy. */
  handedOver({ request: { only = '', project }, before }: Observation): string[] {
    const { revisions = [] } = before.manifests.find(({ name }) => name === only) ?? {};
    const success = revisions.findLastIndex(({ status }) => status === 'succeeded');
    const isGivenUp = (item: string) => revisions.slice(success).every((each) => this.#has(only, each, item) === false);
    const others = before.manifests.filter(
      ({ name }) => name !== only && project.manifests.some((each) => each.name === name),
    );
    return others.flatMap(({ name, inventory, revisions: theirs }) => {
      const last = theirs.at(-1);
      const isTaken = (item: string) => last && last.type !== 'rollback' && this.#has(name, last, item);
      return inventory.filter((item) => isPlain(item) && isGivenUp(item) && isTaken(item));
    });
  }

  /** Whether what the job leaves has been watched for a whole soak, by this job or an earlier one. */
  hasSoaked({ before, after, traffic, fault }: Observation): boolean {
    const isAsBefore = this.#soaked && changesBetween(before, after).length === 0;
    return fault !== 'crash' && (isAsBefore || (traffic?.watchedMs ?? 0) >= SOAK_MS);
  }

  learn(observation: Observation): void {
    const { request, before, after } = observation;
    this.#soaked = this.hasSoaked(observation);
    for (const { name, keep } of after.objects) if (keep) this.mayStay.add(name);
    for (const { object } of changesBetween(before, after)) this.strangers.delete(object.uid);
    for (const { item, values } of after.objects) {
      for (const fact of valueFacts({ name: item, values })) this.undoneFacts.delete(fact);
    }
    for (const { item, values } of stoppedRecreates(observation)) {
      for (const fact of valueFacts({ name: item, values })) this.halfRecreated.add(fact);
    }
    const lessons = { plan: this.#plan, apply: this.#apply, rollback: this.#rollback, destroy: this.#destroy };
    lessons[request.command].call(this, observation);
    for (const revision of revisionsBetween(before, after)) {
      this.#revision(revision, observation);
      this.#release(revision, request);
      this.#removals(revision, observation);
    }
    this.#forgetRemovals(after);
  }

  /** Only an object that is live, and that the rolled-back manifest alone lists, can be removed by it again. */
  #forgetRemovals(after: Cluster): void {
    for (const [item, manifest] of this.undoneRemovals) {
      const isUninstalling = after.manifests.some(({ name, uninstalling }) => name === manifest && uninstalling);
      const isOurs = ownersOf(after, item).join() === manifest && !isUninstalling;
      if (!isOurs || liveOf(after, item).length === 0) this.undoneRemovals.delete(item);
    }
  }

  /** Whether a revision has the item. Undefined if that is not known for certain. */
  #has(manifest: string, { number, type, description }: Revision, item: string): boolean | undefined {
    const items =
      type === 'delete' || description === IMPORTED ? undefined : this.revisions.get(`${manifest} ${number}`);
    return items?.some(({ name }) => name === item);
  }

  /** A removal stays undone until the manifest's next rollback, or until a deploy that may have the item succeeds. */
  #removals(revision: Revision & { manifest: string }, { request, before, after }: Observation): void {
    const { manifest, type, status } = revision;
    for (const [item, owner] of this.undoneRemovals) {
      const isDeployed = status === 'succeeded' && this.#has(manifest, revision, item) !== false;
      if (type === 'rollback' ? owner === manifest : isDeployed) this.undoneRemovals.delete(item);
    }
    if (request.command !== 'rollback' || type !== 'rollback' || status !== 'succeeded') return;
    const { revisions = [] } = after.manifests.find(({ name }) => name === manifest) ?? {};
    const undone = revisions.findLast((each) => each.type !== 'rollback');
    for (const { action, object } of changesBetween(before, after)) {
      const wasDropped = undone && isPlain(object.item) && this.#has(manifest, undone, object.item) === false;
      if (action === 'create' && wasDropped) this.undoneRemovals.set(object.item, manifest);
    }
  }

  /** A renamed chart's history starts with what its release had under the old name. */
  #release({ manifest, number, type, status, description }: Revision & { manifest: string }, request: Request): void {
    const listed = request.project.manifests.find(({ name }) => name === manifest);
    if (listed && type !== 'rollback') this.#releaseNames.set(manifest, listed.release);
    const [key, release] = [`${manifest} ${number}`, this.#releaseNames.get(manifest)];
    if (description === IMPORTED) this.revisions.set(key, this.#releaseItems.get(release) ?? []);
    else if (status === 'succeeded' && type !== 'delete')
      this.#releaseItems.set(release, this.revisions.get(key) ?? []);
  }

  #plan(observation: Observation): void {
    const { request, before, comment, green } = observation;
    this.reviews.set(request.pull as number, {
      shown: factsShown(observation, comment),
      needed: factsNeeded(before, request),
      position: request.position,
      mentionsRollback: MENTIONS_ROLLBACK.test(comment),
      // A plan that failed is out of date from the start.
      disturbances: green ? this.disturbances : -1,
      rollbacks: this.rollbacks,
    });
  }

  #apply(observation: Observation): void {
    const { request, before, after, green, fault } = observation;
    const { position, project, image, only, byHand } = request;
    const began = green || (fault && fault !== 'unreachable') || revisionsBetween(before, after).length > 0;
    if (!began) {
      this.refused = observation;
      return;
    }
    this.attempted = Math.max(this.attempted, position);
    this.positions.set(request.commit, position);
    for (const { name, keep } of project.items) if (keep) this.mayStay.add(name);
    if (image?.startsWith(BAD_IMAGE)) this.badImage = true;
    else if (image && green && !only) this.badImage = false;
    if (byHand) this.acceptedByHand.push({ position, facts: project.items.flatMap(valueFacts) });
    // Someone deployed what no pull request showed, so the open ones were planned against something else.
    if (byHand) this.disturbances++;
    this.#forgetUndone(observation);
    // A run that fails or is killed in its soak has deployed its commit all the same.
    const isAtCommit = ({ name }) => (only ?? name) !== name || after.commits?.[name] === request.commit;
    if (!green && !(request.target && project.manifests.every(isAtCommit))) return;
    this.partlyDeployed = position;
    if (!only) this.deployed = position;
  }

  /** A rollback no longer needs protecting once the source has given up what it undid. */
  #forgetUndone({ request, green }: Observation): void {
    const wanted = request.project.items.flatMap(valueFacts);
    const givenUp = [...this.undoneFacts].filter((fact) => !wanted.includes(fact) && !fact.includes(' image='));
    if (green) for (const fact of givenUp) this.undoneFacts.delete(fact);
  }

  #rollback(observation: Observation): void {
    const { request, before, after } = observation;
    // A run that was killed before it stored anything has asked for nothing.
    const [made] = revisionsBetween(before, after);
    if (!made) return;
    const target = this.intendedTarget(observation);
    this.rollbackTargets.set(request, target);
    if (made.status !== 'succeeded') this.#unfinishedTargets.set(made.content + made.number, target);
  }

  #destroy({ request, before, after, green, fault }: Observation): void {
    const wasRefused = !green && !fault && changesBetween(before, after).length === 0;
    if (wasRefused) return;
    this.disturbances++;
    // With no deployed commit left, the gates look at every merged pull request.
    this.deployed = -1;
    const listed = before.manifests.filter(({ name }) => !request.only || name === request.only);
    const items = listed.flatMap(({ name, revisions }) =>
      revisions.flatMap(({ number }) => this.revisions.get(`${name} ${number}`) ?? []),
    );
    for (const fact of items.flatMap(valueFacts)) this.undoneFacts.delete(fact);
    if (after.manifests.length === 0) this.undoneSources.clear();
  }

  #revision(revision: Revision & { manifest: string }, { request, after }: Observation): void {
    const { manifest, number, type, status } = revision;
    if (type === 'delete') return;
    if (type !== 'rollback') {
      const imageOf = (name: string) =>
        request.image ?? (status === 'succeeded' ? liveOf(after, name)[0]?.values.image : undefined);
      const withImage = (item: Item) => ({ ...item, values: { ...item.values, image: imageOf(item.name) } });
      const items = itemsOf(request.project, manifest).map((item) => (isWorkload(item.name) ? withImage(item) : item));
      this.revisions.set(`${manifest} ${number}`, items);
      for (const { name, values } of items) if (values.image) this.lastImages.set(name, values.image);
      return;
    }
    this.disturbances++;
    this.rollbacks++;
    const target = this.revisions.get(`${manifest} ${targetOf(revision)}`);
    // A rollback's revision lacks what it left to another manifest.
    const isLeft = ({ name }: Item) => ownersOf(after, name).length > 0 && !ownersOf(after, name).includes(manifest);
    const restored = target?.filter((item) => !(isPlain(item.name) && isLeft(item)));
    if (restored) this.revisions.set(`${manifest} ${number}`, restored);
    const revisions = after.manifests.find(({ name }) => name === manifest)?.revisions ?? [];
    const lastDeploy = revisions.findLast((each) => ['install', 'upgrade'].includes(each.type));
    const undone = this.revisions.get(`${manifest} ${lastDeploy?.number}`) ?? [];
    this.undoneSources.add(signatureOf(undone));
    if (status !== 'succeeded') return;
    const live = after.objects.flatMap(({ item, values }) => valueFacts({ name: item, values }));
    const removed = undone.filter(({ name }) => !isHook(name)).flatMap(valueFacts);
    for (const fact of removed) if (!live.includes(fact)) this.undoneFacts.add(fact);
  }

  /** What the job's automatic rollbacks may do: restore their targets' values, and delete what came later. */
  restoredBy({ before, after }: Observation): string[] {
    const rollbacks = revisionsBetween(before, after).filter(({ type }) => type === 'rollback');
    return rollbacks.flatMap(({ manifest }) => {
      const revisions = before.manifests.find(({ name }) => name === manifest)?.revisions ?? [];
      const number = revisions.findLast(({ status }) => status === 'succeeded')?.number;
      const items = this.revisions.get(`${manifest} ${number}`) ?? [];
      const later = before.objects.filter(({ item }) => !items.some(({ name }) => name === item));
      return [
        ...items.flatMap((item) => [...valueFacts(item), valueFact(item.name, 'BETA', item.values.BETA)]),
        ...later.map(({ item }) => deleteFact(item)),
      ];
    });
  }
}
