// Puts a manifest's objects through its upgrade policy.
import { failedWith } from '../kube/kube-error.ts';
import { parseAnnotations } from '../model/annotations.ts';
import type { HeldChange, Note } from '../model/documents.ts';
import { type Json, stringAt } from '../model/json.ts';
import { type KubeObject, type ObjectId, objectId, refId } from '../model/object.ts';
import { managerOf } from './intent.ts';
import { enumerate, info, warning } from './notes.ts';
import type { Desired } from './objects/desired.ts';
import { ignoredPaths, withLiveValues } from './objects/kept-fields.ts';
import { isTransient } from './objects/lifecycle.ts';
import type { Surroundings } from './objects/object-plan.ts';
import { markAsOurs } from './objects/ownership.ts';
import type { PlanContext, Write } from './plan.ts';

export interface UpgradeTarget {
  /** The object after the upgrade. */
  result: KubeObject;
  /** Undefined where the upgrade leaves the object alone. */
  write?: Write;
  rewrite(live: KubeObject): Write | undefined;
  notes: Note[];
}

export interface UpgradeTargets {
  targets: Map<ObjectId, UpgradeTarget>;
  /** Rendered, but of a new component that is not selected. */
  skipped: ReadonlySet<ObjectId>;
  /** No longer rendered, and never pruned. */
  retained: ReadonlySet<ObjectId>;
  /** Retained objects that the upgrade must write. */
  additional: Desired[];
  held: HeldChange[];
  notes: Note[];
  baseline?: Json;
}

async function storageClassesOf({
  cluster,
}: PlanContext): Promise<{ names: string[]; defaultName?: string } | undefined> {
  try {
    const classes = await cluster.list({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' });
    const isDefault = (object: KubeObject): boolean =>
      stringAt(object.metadata, 'annotations', 'storageclass.kubernetes.io/is-default-class') === 'true';
    return { names: classes.map(({ metadata }) => metadata.name), defaultName: classes.find(isDefault)?.metadata.name };
  } catch (error) {
    if (failedWith(error, 'forbidden')) return undefined;
    throw error;
  }
}

function withoutPolicy({ intent }: Surroundings): UpgradeTargets {
  const { record, inventory } = intent.history;
  const notes: Note[] = [];
  if (record?.upgradeBaseline !== undefined && intent.deployType !== 'delete') {
    const retained = inventory.filter((entry) => entry.retained).map(({ kind, name }) => `${kind} ${name}`);
    const pruned = retained.length > 0 ? ` Retained objects can now be pruned: ${enumerate(retained)}.` : '';
    const message =
      'upgradePolicy is turned off: the source now overwrites customisations, and held changes are applied.';
    notes.push(warning('upgrade-policy', message + pruned));
  }
  return { targets: new Map(), skipped: new Set(), retained: new Set(), additional: [], held: [], notes };
}

export async function upgradeTargets(desired: Desired[], around: Surroundings): Promise<UpgradeTargets> {
  const { context, intent } = around;
  const { manifest, history } = intent;
  const policy = manifest.upgradePolicy;
  if (!policy || intent.deployType === 'delete') return withoutPolicy(around);

  const { mergeUpgrade } = await import('../upgrade/merge.ts');
  const governed = desired.filter(({ directives }) => !isTransient(directives));
  const known = new Set([...governed.map(({ id }) => id), ...history.inventory.map(refId)]);
  const live = new Map([...around.live.objects].filter(([id, object]) => known.has(id) && !isTransientObject(object)));
  const baseline = history.record?.upgradeBaseline;
  const input = {
    policy,
    manager: managerOf(manifest),
    source: governed.map(({ id, body }) => {
      const current = live.get(id);
      return current ? withLiveValues(body, current, ignoredPaths(body, manifest.ignoreFields)) : body;
    }),
    baseline,
    previous: (history.previous?.objects ?? [])
      .filter(({ object }) => !isTransientObject(object))
      .map(({ object }) => markAsOurs(object, context.owner, intent.content.chart)),
    storageClasses: await storageClassesOf(context),
  };
  const merged = mergeUpgrade({ ...input, live });
  const writeOf = (object: (typeof merged.objects)[number] | undefined): Write | undefined =>
    object && object.write !== 'none'
      ? { body: object.body, replacement: object.write === 'replace-then-apply' ? object.target : undefined }
      : undefined;

  const targets = new Map<ObjectId, UpgradeTarget>();
  for (const object of merged.objects) {
    const id = objectId(object.target);
    const rewrite = (current: KubeObject): Write | undefined =>
      writeOf(
        mergeUpgrade({ ...input, live: new Map(live).set(id, current) }).objects.find(
          ({ target }) => objectId(target) === id,
        ),
      );
    const notes = merged.notes.filter((note) => note.object === id).map(({ note }) => note);
    targets.set(id, { result: object.target, write: writeOf(object), rewrite, notes });
  }
  const retained = new Set(merged.retained);
  const additional = history.inventory.flatMap((entry): Desired[] => {
    const body = retained.has(refId(entry)) ? targets.get(refId(entry))?.write?.body : undefined;
    const { directives } = parseAnnotations(entry, entry.annotations);
    return body ? [{ id: refId(entry), source: body, body, directives, entry: { ...entry, retained: true } }] : [];
  });
  const notes = merged.notes.filter(({ object }) => !object || !targets.has(object)).map(({ note }) => note);
  if (baseline === undefined && history.previous) {
    notes.unshift(
      info('upgrade-policy', 'upgradePolicy is turned on: from now on customisations are kept, and nothing is pruned.'),
    );
  }
  const skipped = new Set(governed.map(({ id }) => id).filter((id) => !targets.has(id)));
  return { targets, skipped, retained, additional, held: merged.held, notes, baseline: merged.baseline };
}

function isTransientObject(object: KubeObject): boolean {
  return isTransient(parseAnnotations(object, object.metadata.annotations).directives);
}
