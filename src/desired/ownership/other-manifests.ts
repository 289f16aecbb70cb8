// What the manifests outside a run own, and the run must therefore leave alone.
import { typeInfoOf } from '../../config/manifest-types.ts';
import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, warning } from '../../contract/notes.ts';
import { describeLocation } from '../../contract/origin.ts';
import { KubeError } from '../../kube/kube-error.ts';
import { type ObjectId, type ObjectRef, objectId, refId } from '../../objects/object.ts';
import type { ReleaseName } from '../../objects/rendered.ts';
import type { ManifestRecord } from '../../state/records.ts';
import type { DesiredContext } from '../context.ts';
import { listedManifest } from '../from-state.ts';
import { inventoryOf } from '../history.ts';
import type { DesiredManifest } from '../manifest.ts';

/**
 * Whether this file applied the manifest, and has since renamed or dropped it. Its record outlives a filtered run, and
 * every run of a file without `metadata.name`.
 */
export function isFormer(context: DesiredContext, record: ManifestRecord | undefined): boolean {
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
