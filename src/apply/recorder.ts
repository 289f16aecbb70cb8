// Records a run in the state. An object enters the inventory before it is written, and leaves it once it is deleted.

import { ahead } from '../base/ahead.ts';
import type { Origin } from '../contract/origin.ts';
import { withEarlierSecrets } from '../desired/history.ts';
import { managerOf, previousOf, type Rollback } from '../desired/manifest.ts';
import { byDefinition } from '../desired/source/repeats.ts';
import { pathsIn } from '../desired/source/unstable.ts';
import { releaseKey } from '../objects/helmfile-release.ts';
import { isJob, type KubeObject, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { type Change, isChange } from '../plan/change.ts';
import { liveHashOf } from '../plan/changes/fields/comparison.ts';
import { withLiveValues } from '../plan/changes/fields/kept-fields.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import type { ReleasePlan } from '../plan/release-plan.ts';
import { IMPORTED, WITHOUT_CHANGES } from '../state/changes.ts';
import { type Lifecycle, transition } from '../state/lifecycle.ts';
import type { InventoryEntry, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { StateStore } from '../state/store.ts';
import { type ExportContext, exportRevision, removeExports } from './exports.ts';
import { ReleaseRecorder } from './release-recorder.ts';

/** Who deployed what from where. It is stored with each revision. */
export interface Provenance
  extends Pick<Revision, 'commit' | 'actor' | 'pullRequests' | 'approvers' | 'overrideReason'> {
  project?: string;
  environment?: string;
  /** By manifest. One that is absent keeps the origin that it has. */
  origins?: ReadonlyMap<string, Origin>;
}

export interface RecorderContext extends ExportContext {
  store: StateStore;
  provenance: Provenance;
}

type RevisionDetails = Omit<Revision, 'number' | 'status' | 'startedAt' | 'content'>;

function detailsOf({ revision, commit, runId }: Rollback): Partial<RevisionDetails> {
  return { description: `rollback to ${revision}`, restores: revision, commit, runId };
}

function pendingInventory({ objects, carried, desired }: ManifestPlan): Map<ObjectId, InventoryEntry> {
  const recorded = new Map(desired.history.inventory.map((entry) => [refId(entry), entry]));
  const entries = objects.flatMap((object) => {
    if (!object.entry) return [];
    const before = recorded.get(object.id);
    const entry = { ...object.entry, adopted: before ? before.adopted : object.live && true };
    if (!isChange(object)) return entry;
    // Store no new UID and no hashes until the write is confirmed, so that a killed run does not look finished.
    const { uid, imported } = before ?? {};
    return { ...entry, uid, imported, sentHash: undefined, liveHash: undefined, completed: undefined };
  });
  return new Map([...entries, ...carried].map((entry) => [refId(entry), entry]));
}

/**
 * The content to store. Components that the upgrade policy does not select keep their previous objects, for rollbacks.
 */
function contentDeployed({ desired: { content, history }, unselected }: ManifestPlan): RevisionContent {
  if (!unselected?.size) return content;
  const isUnselected = ({ object }: RenderedObject): boolean => unselected.has(objectId(object));
  const secretPaths = Object.entries(history.previous?.secretPaths ?? {}).filter(([id]) => unselected.has(id));
  return {
    ...content,
    objects: [
      ...content.objects.filter((rendered) => !isUnselected(rendered)),
      ...(history.previous?.objects.filter(isUnselected) ?? []),
    ],
    secretPaths: { ...content.secretPaths, ...Object.fromEntries(secretPaths) },
  };
}

/** The content of a revision that deploys nothing. It keeps the deployed random values instead of this render's. */
function contentWithoutDeploy(content: RevisionContent, desired: ManifestPlan['desired']): RevisionContent {
  const previous = previousOf(desired);
  const definitions = byDefinition(desired.history.previous?.objects ?? [], ({ object }) => object);
  const objects = [...byDefinition(content.objects, ({ object }) => object)].map(([key, rendered]) => {
    const id = objectId(rendered.object);
    const deployed = definitions.get(key)?.object ?? previous.get(id);
    return deployed
      ? { ...rendered, object: withLiveValues(rendered.object, deployed, pathsIn(content.unstablePaths, id)) }
      : rendered;
  });
  return { ...content, objects };
}

/** Adds the dropped releases, and keeps the deployed random values of the releases that do not deploy. */
function withReleases(content: RevisionContent, { desired, releases = [] }: ManifestPlan): RevisionContent {
  if (releases.length === 0) return content;
  const unchanged = new Set(releases.filter(({ status }) => status === 'unchanged').map(({ key }) => key));
  const asDeployed = contentWithoutDeploy(content, desired).objects;
  const objects = content.objects.map((each, index) =>
    each.release && unchanged.has(releaseKey(each.release)) ? (asDeployed[index] ?? each) : each,
  );
  const dropped = releases.flatMap(({ key, record, deployType, status, dropped, ...release }) =>
    dropped ? { release, objects: dropped.objects } : [],
  );
  // The dropped objects may hold secrets that this render no longer has.
  if (dropped.length > 0) return { ...withEarlierSecrets(content, desired.history), objects, dropped };
  return { ...content, objects, dropped: undefined };
}

/** The record of one manifest during one run. */
export class Recorder {
  readonly #plan: ManifestPlan;
  readonly #inventory: Map<ObjectId, InventoryEntry>;
  readonly #unwritten: Set<ObjectId>;
  readonly #releases: ReleaseRecorder;
  #record: ManifestRecord | undefined;
  #content: RevisionContent;
  /** The id of `#content`, from `prepare` until a revision takes it. */
  #prepared: Promise<string> | undefined;
  readonly #uninstalling = new Map<ReleasePlan | undefined, Promise<void>>();

  constructor(plan: ManifestPlan) {
    this.#plan = plan;
    this.#inventory = pendingInventory(plan);
    this.#unwritten = new Set(plan.objects.filter(isChange).map(({ id }) => id));
    this.#record = plan.desired.history.record;
    this.#content = withReleases(contentDeployed(plan), plan);
    this.#releases = new ReleaseRecorder(plan);
  }

  /** Starts to store the content, so that `begin` has only the head to write. Content without a head counts for nothing. */
  prepare({ store }: Pick<RecorderContext, 'store'>): void {
    this.#prepared = ahead(store.storeContent(this.#plan.desired.manifest.name, this.#content));
  }

  /** Call when the run ends. Deletes the prepared content of a manifest that never began. */
  async discardPrepared({ store }: RecorderContext): Promise<void> {
    const id = await this.#prepared?.catch(() => undefined);
    if (id) await store.discardContent(id);
  }

  async begin(context: RecorderContext): Promise<void> {
    await this.#save(context, await this.#withNewRevision(context));
  }

  async beginRelease(context: RecorderContext, release: ReleasePlan): Promise<void> {
    if (release.dropped || !this.#record) return;
    this.#releases.begin(release);
    await this.#save(context, this.#record);
  }

  async commitRelease(context: RecorderContext, release: ReleasePlan): Promise<void> {
    if (release.dropped) await this.#releases.remove(context, release);
    else await this.#releases.succeed(context, release, this.#content, this.#record?.revisions.at(-1)?.number);
    if (this.#record) await this.#save(context, this.#record);
  }

  written(object: Change, result: KubeObject): void {
    this.#unwritten.delete(object.id);
    if (!object.entry) return;
    // A write that copied live values stores no liveHash: the next plan must dry-run the object.
    const copiedLiveValues = object.action === 'update' && object.rewrite;
    const liveHash = copiedLiveValues ? undefined : liveHashOf(result, managerOf(this.#plan.desired.manifest));
    const { adopted } = this.#inventory.get(object.id) ?? {};
    const { uid } = result.metadata;
    this.#inventory.set(object.id, { ...object.entry, uid, liveHash, adopted, completed: undefined });
  }

  awaited(object: Change, ready: boolean): void {
    const entry = this.#inventory.get(object.id);
    if (entry && isJob(entry)) this.#inventory.set(object.id, { ...entry, completed: ready });
  }

  /**
   * Call before each deletion. Marks an uninstall as begun, which ends a hold, and makes a rerun skip hooks that need
   * the deleted objects.
   */
  async pruning(context: RecorderContext, release?: ReleasePlan): Promise<void> {
    if (!this.#record || (this.#plan.status !== 'removed' && !release)) return;
    if (!this.#uninstalling.has(release))
      this.#uninstalling.set(release, this.#beginUninstall(context, this.#record, release));
    await this.#uninstalling.get(release);
  }

  pruned(object: Change): void {
    this.#inventory.delete(object.id);
  }

  async commit(context: RecorderContext): Promise<void> {
    if (this.#plan.status === 'deploy') return this.#end(context, this.#record, 'succeeded');
    this.#content = contentWithoutDeploy(this.#content, this.#plan.desired);
    const record = await this.#withNewRevision(context);
    // Save a first record before exporting. An export alone would look like Go Tazuna's state, which is never pruned.
    if (!this.#record) await this.#save(context, record);
    return this.#end(context, record, 'succeeded', WITHOUT_CHANGES);
  }

  fail(context: RecorderContext, reason: string): Promise<void> {
    return this.#end(context, this.#record, 'failed', reason);
  }

  /** Call after pruning. Stores the shorter inventory, or removes the record of an uninstalled manifest. */
  async settle(context: RecorderContext): Promise<void> {
    const { status, desired, deletions, released } = this.#plan;
    if (status === 'removed') {
      await removeExports(context, desired);
      return context.store.remove(desired.manifest.name);
    }
    if (!this.#record || deletions.length + released.length === 0) return;
    for (const id of released) this.#inventory.delete(id);
    return this.#save(context, this.#record);
  }

  /** Forgets that Jobs have run. If the uninstall stops halfway, the next deploy must run again those that it deleted. */
  #beginUninstall(context: RecorderContext, record: ManifestRecord, release?: ReleasePlan): Promise<void> {
    const own = release?.dropped?.objects.map(({ object }) => objectId(object));
    for (const [id, entry] of this.#inventory) {
      if (isJob(entry) && (!own || own.includes(id)))
        this.#inventory.set(id, { ...entry, sentHash: undefined, completed: undefined });
    }
    if (release) this.#releases.uninstalling(release);
    const ending = this.#plan.status === 'removed' && transition(record, { type: 'uninstall' });
    return this.#save(context, { ...record, ...ending });
  }

  async #withNewRevision({ store, provenance }: RecorderContext): Promise<ManifestRecord> {
    const { desired, deployType } = this.#plan;
    const { manifest, history } = desired;
    const rollback = desired.kind === 'rollback' ? desired : undefined;
    const { project, environment, origins: _, ...who } = provenance;
    const stored = async (
      content: Promise<string>,
      details: RevisionDetails,
    ): Promise<Omit<Revision, 'number' | 'status'>> => ({
      startedAt: new Date().toISOString(),
      content: await content,
      ...details,
    });
    let earlier: Lifecycle | undefined = this.#record;
    if (history.previous && history.previousIsImported) {
      const revision = await stored(store.storeContent(manifest.name, history.previous), {
        type: 'upgrade',
        description: IMPORTED,
      });
      earlier = transition(transition(earlier, { type: 'begin', revision }), { type: 'end', status: 'succeeded' });
    }
    const content = this.#prepared ?? store.storeContent(manifest.name, this.#content);
    this.#prepared = undefined;
    const revision = await stored(content, { type: deployType, ...who, ...(rollback && detailsOf(rollback)) });
    return {
      name: manifest.name,
      type: manifest.type,
      project,
      environment,
      dependsOn: ((rollback && this.#record) ?? manifest).dependsOn,
      ...transition(earlier, { type: 'begin', revision, heldSource: rollback?.heldSource }),
      inventory: [],
      upgradeBaseline: this.#record?.upgradeBaseline,
      helmRevision: history.helmRevision,
    };
  }

  async #end(
    context: RecorderContext,
    record: ManifestRecord | undefined,
    status: 'succeeded' | 'failed',
    reason?: string,
  ): Promise<void> {
    if (record?.revisions.at(-1)?.status !== 'pending') return;
    const ended = transition(record, { type: 'end', status, reason });
    const revision = ended.revisions.at(-1) as Revision;
    await this.#releases.end(context, this.#content, status);
    const helmRevision = await exportRevision(context, { ...this.#plan.desired, content: this.#content }, revision);
    await this.#save(context, {
      ...record,
      ...ended,
      upgradeBaseline: await this.#baseline(status),
      helmRevision: helmRevision ?? record.helmRevision,
    });
  }

  async #baseline(status: 'succeeded' | 'failed'): Promise<ManifestRecord['upgradeBaseline']> {
    const [before, after] = [this.#record?.upgradeBaseline, this.#plan.upgradeBaseline];
    if (status === 'succeeded') return after;
    if (after === undefined) return before;
    const { advanceBaseline } = await import('../upgrade/baseline.ts');
    return advanceBaseline(before, after, this.#unwritten);
  }

  async #save({ store, provenance }: RecorderContext, record: ManifestRecord): Promise<void> {
    const origin = provenance.origins?.get(record.name) ?? store.records.get(record.name)?.origin;
    const whole = { ...record, origin, inventory: [...this.#inventory.values()], releases: this.#releases.records() };
    await store.save(whole);
    this.#record = whole;
  }
}
