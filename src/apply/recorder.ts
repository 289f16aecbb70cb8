// Keeps state in step with a run. An object is listed before it is written, and until its deletion is confirmed.

import type { Origin } from '../contract/origin.ts';
import { managerOf, previousOf } from '../desired/manifest.ts';
import { byDefinition } from '../desired/source/repeats.ts';
import { pathsIn } from '../desired/source/unstable.ts';
import { isJob, type KubeObject, type ObjectId, objectId, refId } from '../objects/object.ts';
import type { RenderedObject } from '../objects/rendered.ts';
import { type Change, isChange } from '../plan/change.ts';
import { liveHashOf } from '../plan/changes/comparison.ts';
import { withLiveValues } from '../plan/changes/kept-fields.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import type { InventoryEntry, ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { StateStore } from '../state/store.ts';
import { type ExportContext, exportRevision, removeExports } from './exports.ts';

/** Who runs, for the record. */
export interface Provenance extends Pick<Revision, 'commit' | 'actor' | 'overrideReason'> {
  project?: string;
  environment?: string;
  /** By manifest. One that is absent keeps the origin that it has. */
  origins?: ReadonlyMap<string, Origin>;
}

export interface RecorderContext extends ExportContext {
  store: StateStore;
  provenance: Provenance;
}

function pendingInventory({ objects, carried, desired }: ManifestPlan): Map<ObjectId, InventoryEntry> {
  const recorded = new Map(desired.history.inventory.map((entry) => [refId(entry), entry]));
  const entries = objects.flatMap((object) => {
    if (!object.entry) return [];
    const before = recorded.get(object.id);
    const entry = { ...object.entry, adopted: before ? before.adopted : object.live && true };
    if (!isChange(object)) return entry;
    // Until the write is confirmed, nothing may say that the live object is ours, or up to date.
    const { uid, imported } = before ?? {};
    return { ...entry, uid, imported, sentHash: undefined, liveHash: undefined, completed: undefined };
  });
  return new Map([...entries, ...carried].map((entry) => [refId(entry), entry]));
}

/** What the run deploys: a component that is not selected stays as it was, and a rollback must find it so. */
function contentDeployed({ desired: { content, history }, unselected }: ManifestPlan): RevisionContent {
  if (!unselected?.size) return content;
  const isBehind = ({ object }: RenderedObject): boolean => unselected.has(objectId(object));
  const secretPaths = Object.entries(history.previous?.secretPaths ?? {}).filter(([id]) => unselected.has(id));
  return {
    ...content,
    objects: [
      ...content.objects.filter((rendered) => !isBehind(rendered)),
      ...(history.previous?.objects.filter(isBehind) ?? []),
    ],
    secretPaths: { ...content.secretPaths, ...Object.fromEntries(secretPaths) },
  };
}

/** A revision that deploys nothing must keep the random values that the cluster has. */
function contentAtRest(content: RevisionContent, desired: ManifestPlan['desired']): RevisionContent {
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

/** The record of one manifest during one run. */
export class Recorder {
  readonly #plan: ManifestPlan;
  readonly #inventory: Map<ObjectId, InventoryEntry>;
  readonly #unwritten: Set<ObjectId>;
  #record: ManifestRecord | undefined;
  #content: RevisionContent;
  #uninstalling: Promise<void> | undefined;

  constructor(plan: ManifestPlan) {
    this.#plan = plan;
    this.#inventory = pendingInventory(plan);
    this.#unwritten = new Set(plan.objects.filter(isChange).map(({ id }) => id));
    this.#record = plan.desired.history.record;
    this.#content = contentDeployed(plan);
  }

  async begin(context: RecorderContext): Promise<void> {
    await this.#save(context, await this.#withNewRevision(context));
  }

  written(object: Change, result: KubeObject): void {
    this.#unwritten.delete(object.id);
    if (!object.entry) return;
    // A write that holds live values is no image of the source, so it may not stand in for a dry run.
    const liveHash =
      object.action === 'update' && object.rewrite
        ? undefined
        : liveHashOf(result, managerOf(this.#plan.desired.manifest));
    const { adopted } = this.#inventory.get(object.id) ?? {};
    this.#inventory.set(object.id, {
      ...object.entry,
      uid: result.metadata.uid,
      liveHash,
      adopted,
      completed: undefined,
    });
  }

  awaited(object: Change, ready: boolean): void {
    const entry = this.#inventory.get(object.id);
    if (entry && isJob(entry)) this.#inventory.set(object.id, { ...entry, completed: ready });
  }

  /** Before each deletion. A rerun of an uninstall must not repeat hooks that need what it has deleted. */
  async pruning(context: RecorderContext): Promise<void> {
    const { status, objects } = this.#plan;
    if (status !== 'removed' || objects.length === 0 || !this.#record) return;
    this.#uninstalling ??= this.#save(context, { ...this.#record, uninstalling: true, heldSource: undefined });
    await this.#uninstalling;
  }

  pruned(object: Change): void {
    this.#inventory.delete(object.id);
  }

  async commit(context: RecorderContext): Promise<void> {
    if (this.#plan.status === 'deploy') return this.#end(context, this.#record, 'succeeded');
    this.#content = contentAtRest(this.#content, this.#plan.desired);
    const record = await this.#withNewRevision(context);
    // An export without a record would pass for Go Tazuna's state, whose objects are never pruned.
    if (!this.#record) await this.#save(context, record);
    return this.#end(context, record, 'succeeded', 'recorded without changes');
  }

  fail(context: RecorderContext, reason: string): Promise<void> {
    return this.#end(context, this.#record, 'failed', reason);
  }

  /** After pruning. */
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

  async #withNewRevision({ store, provenance }: RecorderContext): Promise<ManifestRecord> {
    const { desired, deployType } = this.#plan;
    const { manifest, history } = desired;
    const rollback = desired.kind === 'rollback' ? desired : undefined;
    const { project, environment, origins: _, ...who } = provenance;
    const revisions = (this.#record?.revisions ?? []).map(
      (revision): Revision =>
        revision.status === 'pending' ? { ...revision, status: 'failed', description: 'interrupted' } : revision,
    );
    const add = async (
      content: RevisionContent,
      details: Omit<Revision, 'number' | 'startedAt' | 'content'>,
    ): Promise<unknown> => {
      const stored = { startedAt: new Date().toISOString(), content: await store.storeContent(manifest.name, content) };
      return revisions.push({ number: (revisions.at(-1)?.number ?? 0) + 1, ...stored, ...details });
    };
    if (history.previous && history.previousIsImported) {
      await add(history.previous, { status: 'succeeded', type: 'upgrade', description: 'imported from Helm' });
    }
    await add(this.#content, {
      status: 'pending',
      type: deployType,
      description: rollback && `rollback to ${rollback.revision}`,
      ...who,
    });
    const { name, type } = manifest;
    const { dependsOn } = (rollback && this.#record) ?? manifest;
    const { upgradeBaseline } = this.#record ?? {};
    const { helmRevision } = history;
    return {
      name,
      type,
      project,
      environment,
      dependsOn,
      revisions,
      inventory: [],
      heldSource: rollback?.heldSource,
      upgradeBaseline,
      helmRevision,
    };
  }

  async #end(
    context: RecorderContext,
    record: ManifestRecord | undefined,
    status: 'succeeded' | 'failed',
    reason?: string,
  ): Promise<void> {
    const last = record?.revisions.at(-1);
    if (!record || last?.status !== 'pending') return;
    const description = [last.description, reason].filter(Boolean).join(': ') || undefined;
    const revision = { ...last, status, description };
    const helmRevision = await exportRevision(context, { ...this.#plan.desired, content: this.#content }, revision);
    const revisions = record.revisions.with(-1, revision);
    await this.#save(context, {
      ...record,
      revisions,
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
    const whole = { ...record, origin, inventory: [...this.#inventory.values()] };
    await store.save(whole);
    this.#record = whole;
  }
}
