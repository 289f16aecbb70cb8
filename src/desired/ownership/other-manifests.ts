// What the manifests outside a run own, and the run must therefore leave alone.
import { jsonEqual } from '../../base/json.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, warning } from '../../contract/notes.ts';
import { describeLocation } from '../../contract/origin.ts';
import { KubeError } from '../../kube/kube-error.ts';
import { type ObjectId, type ObjectRef, objectId, refId, refOf } from '../../objects/object.ts';
import type { ReleaseName } from '../../objects/rendered.ts';
import { lastSuccessOf } from '../../state/lifecycle.ts';
import type { ManifestRecord, RevisionContent } from '../../state/records.ts';
import type { DesiredContext } from '../context.ts';
import { listedManifest } from '../from-state.ts';
import { contentOf, inventoryOf } from '../history.ts';
import type { DesiredManifest, History } from '../manifest.ts';
import { sourcesById } from '../object.ts';

/**
 * Whether this file applied the manifest, and has since renamed or dropped it. Its record outlives a filtered run, and
 * every run of a file without `metadata.name`.
 */
function isFormer(context: DesiredContext, record: ManifestRecord | undefined): boolean {
  if (!record?.origin || listedManifest(context, record.name)) return false;
  return describeLocation(record.origin) === describeLocation(context.checkout?.location);
}

/** By manifest outside the run: the objects that it owns. A former manifest has lost those that the run's manifests list. */
export function ownedOutside(context: DesiredContext, run: DesiredManifest[]): Map<string, ObjectRef[]> {
  const { store, tazuna } = context;
  const names = new Set([...store.records.keys(), ...tazuna.keys()]);
  for (const { manifest } of run) names.delete(manifest.name);
  const listed = new Set(run.flatMap(({ history }) => history.inventory.map(refId)));
  const owned = (name: string): ObjectRef[] => {
    const inventory = inventoryOf(context, name);
    return isFormer(context, store.records.get(name)) ? inventory.filter((ref) => !listed.has(refId(ref))) : inventory;
  };
  return new Map([...names].map((name) => [name, owned(name)]));
}

/** An object that may not be read counts as existing. */
function exists({ cluster }: DesiredContext, ref: ObjectRef): Promise<boolean> {
  return cluster.get(ref).then(Boolean, (thrown: unknown) => {
    if (!(thrown instanceof KubeError)) throw thrown;
    return thrown.failure !== 'unknown-type';
  });
}

/** Names the objects that this file no longer deploys, but that stay because an unlisted manifest's state has them. */
export async function unlistedOwnerNotes(context: DesiredContext, run: DesiredManifest[]): Promise<Note[]> {
  const deployed = run.filter(({ kind }) => kind !== 'uninstall').flatMap(({ content }) => content.objects);
  const rendered = new Set(deployed.map(({ object }) => objectId(object)));
  const inRun = new Set(run.flatMap(({ history }) => history.inventory.map(refId)));
  const inFile = new Set(context.project.manifests.flatMap(({ name }) => inventoryOf(context, name).map(refId)));
  const noteOn = async ([name, owned]: [string, ObjectRef[]]): Promise<Note[]> => {
    if (listedManifest(context, name)) return [];
    const wasOurs = isFormer(context, context.store.records.get(name));
    const isDropped = (id: ObjectId): boolean => !rendered.has(id) && (wasOurs ? !inFile.has(id) : inRun.has(id));
    const dropped = owned.filter((ref) => isDropped(refId(ref)));
    const found = await Promise.all(dropped.map((ref) => exists(context, ref)));
    const left = dropped.filter((_, index) => found[index]);
    const message = `Not deleted, because they belong to manifest ${name}, which tazuna.yaml does not list`;
    return left.length > 0 ? [warning('not-pruned', `${message}: ${enumerateObjects(left)}.`)] : [];
  };
  return (await Promise.all([...ownedOutside(context, run)].map(noteOn))).flat();
}

/** The Helm releases that tazuna.yaml gives to the manifests that pass `test`. */
export function releasesOf(
  { project }: DesiredContext,
  test: (manifest: string) => boolean,
): (ReleaseName & { manifest: string })[] {
  return project.manifests.flatMap(({ name, source }) => {
    const release = test(name) && typeInfoOf(source).release(source);
    return release ? { ...release, manifest: name } : [];
  });
}

/** The Helm releases of the deployed manifests other than `names`. */
export function releasesOutside(context: DesiredContext, names: string[]): ReturnType<typeof releasesOf> {
  return releasesOf(context, (name) => !names.includes(name) && context.store.records.has(name));
}

/**
 * The objects of `target` that have moved to `other`. Of two manifests that list an object, the later deploy owns it.
 * A repeated rollback takes nothing back, even if `other` has since been rolled back to before the move.
 */
async function movedTo(
  context: DesiredContext,
  other: ManifestRecord,
  { record, inventory }: History,
  target: RevisionContent,
  isRepeat: boolean,
): Promise<ObjectId[]> {
  const wanted = sourcesById(target);
  const shared = other.inventory.map(refId).filter((id) => wanted.has(id));
  const success = lastSuccessOf(other.revisions);
  if (!success || shared.length === 0 || isFormer(context, other)) return [];
  const theirs = sourcesById(await contentOf(context, success));
  const ours = new Set(inventory.map(refId));
  const isLater = success.startedAt > (lastSuccessOf(record?.revisions)?.startedAt ?? '');
  const isRedefined = (id: ObjectId): boolean =>
    isLater && theirs.has(id) && !jsonEqual(theirs.get(id), wanted.get(id));
  return shared.filter((id) => (ours.has(id) ? isRedefined(id) : isRepeat || theirs.has(id)));
}

/** Takes out of a rollback's `target` the objects and the Helm release that another manifest owns now. */
export async function withoutMoved(
  context: DesiredContext,
  name: string,
  history: History,
  target: RevisionContent,
  isRepeat: boolean,
): Promise<{ content: RevisionContent; notes: Note[] }> {
  let { objects, chart } = target;
  const notes: Note[] = [];
  const leave = (what: string, owner: string): unknown =>
    notes.push(warning('takeover', `Not rolled back, because manifest ${owner} owns it now: ${what}.`));
  for (const other of context.store.records.values()) {
    const moved = new Set(other.name === name ? [] : await movedTo(context, other, history, target, isRepeat));
    const left = objects.filter(({ object }) => moved.has(objectId(object)));
    if (left.length > 0) leave(enumerateObjects(left.map(({ object }) => refOf(object))), other.name);
    objects = objects.filter((each) => !left.includes(each));
  }
  const taken = releasesOutside(context, [name]).find(
    (release) => release.name === chart?.name && release.namespace === chart.namespace,
  );
  if (chart && taken) {
    leave(`Helm release ${taken.namespace}/${taken.name}`, taken.manifest);
    const current = releasesOf(context, (each) => each === name)[0];
    chart = current && { ...chart, name: current.name, namespace: current.namespace };
  }
  return { content: { ...target, objects, chart }, notes };
}
