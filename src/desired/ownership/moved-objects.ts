// Which manifest owns an object that has moved, and what a rollback therefore leaves alone.
import { jsonEqual } from '../../base/json.ts';
import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, warning } from '../../contract/notes.ts';
import { type KubeObject, type ObjectId, type ObjectRef, objectId, refId, refOf } from '../../objects/object.ts';
import { lastSuccessOf } from '../../state/lifecycle.ts';
import type { ManifestRecord, Revision, RevisionContent } from '../../state/records.ts';
import type { DesiredContext } from '../context.ts';
import { contentOf } from '../history.ts';
import type { History } from '../manifest.ts';
import { sourcesById } from '../object.ts';
import { isFormer, releasesOf, releasesOutside } from './other-manifests.ts';

/**
 * From the weakest: the inventory lacks the object; only the inventory has it; a run since the last success had it; the
 * last success has it.
 */
const STRENGTHS = ['none', 'listed', 'attempted', 'deployed'] as const;

/** One manifest's claim on an object. `source` and `startedAt` are those of the revision that has it. */
interface Claim {
  strength: (typeof STRENGTHS)[number];
  source?: KubeObject;
  startedAt?: string;
}

/** By manifest: the revision that the same automatic rollback returns it to. Its later revisions claim nothing. */
export type RollbackTargets = ReadonlyMap<string, number>;

/**
 * Whether the other manifest owns an object that a rollback would restore as `wanted`. The stronger claim wins. If both
 * have deployed the object, they share it, unless the other has since defined it differently.
 */
function isTheirs(ours: Claim, theirs: Claim, wanted: KubeObject): boolean {
  if (ours.strength !== 'deployed' || theirs.strength !== 'deployed')
    return STRENGTHS.indexOf(theirs.strength) > STRENGTHS.indexOf(ours.strength);
  return (theirs.startedAt ?? '') > (ours.startedAt ?? '') && !jsonEqual(theirs.source, wanted);
}

async function claimsOf(
  context: DesiredContext,
  inventory: ObjectRef[],
  revisions: Revision[],
): Promise<(id: ObjectId) => Claim> {
  const listed = new Set(inventory.map(refId));
  const since = lastSuccessOf(revisions)?.number ?? 0;
  const current = await Promise.all(
    revisions
      .filter(({ number }) => number >= since)
      .map(async (revision) => ({ ...revision, sources: sourcesById(await contentOf(context, revision)) })),
  );
  return (id) => {
    if (!listed.has(id)) return { strength: 'none' };
    const having = current.filter(({ sources }) => sources.has(id));
    const revision = having.find(({ status }) => status === 'succeeded') ?? having.at(-1);
    if (!revision) return { strength: 'listed' };
    const { status, sources, startedAt } = revision;
    return { strength: status === 'succeeded' ? 'deployed' : 'attempted', source: sources.get(id), startedAt };
  };
}

/** Of the `wanted` objects: those that `other` owns, and those whose unfinished move to it the rollback undoes. */
async function contestWith(
  context: DesiredContext,
  { name, inventory, revisions }: ManifestRecord,
  history: History,
  wanted: KubeObject[],
  targets: RollbackTargets,
): Promise<Record<'left' | 'taken', KubeObject[]>> {
  const listed = new Set(inventory.map(refId));
  const shared = wanted.filter((object) => listed.has(objectId(object)));
  if (shared.length === 0) return { left: [], taken: [] };
  const standing = revisions.filter(({ number }) => number <= (targets.get(name) ?? Infinity));
  const [ours, theirs] = await Promise.all([
    claimsOf(context, history.inventory, history.record?.revisions ?? []),
    claimsOf(context, inventory, standing),
  ]);
  const left = shared.filter((object) => isTheirs(ours(objectId(object)), theirs(objectId(object)), object));
  const taken = shared.filter((object) => {
    const { strength, source } = theirs(objectId(object));
    return !left.includes(object) && strength === 'attempted' && !jsonEqual(source, object);
  });
  return { left, taken };
}

/** Takes out of a rollback's `target` the objects and the Helm release that another manifest owns now. */
export async function withoutMoved(
  context: DesiredContext,
  name: string,
  history: History,
  target: RevisionContent,
  targets: RollbackTargets = new Map(),
): Promise<{ content: RevisionContent; notes: Note[] }> {
  let { objects, chart } = target;
  const notes: Note[] = [];
  const leave = (what: string, owner: string): unknown =>
    notes.push(warning('takeover', `Not rolled back, because manifest ${owner} owns it now: ${what}.`));
  for (const other of context.store.records.values()) {
    if (other.name === name || isFormer(context, other)) continue;
    const wanted = [...sourcesById({ ...target, objects }).values()];
    const { left, taken } = await contestWith(context, other, history, wanted, targets);
    if (left.length > 0) leave(enumerateObjects(left.map(refOf)), other.name);
    const takenBack = `Taken back from manifest ${other.name}, whose deploy did not succeed`;
    if (taken.length > 0) notes.push(warning('takeover', `${takenBack}: ${enumerateObjects(taken.map(refOf))}.`));
    const moved = new Set(left.map(objectId));
    objects = objects.filter(({ object }) => !moved.has(objectId(object)));
  }
  const release = releasesOutside(context, [name]).find(
    (each) => each.name === chart?.name && each.namespace === chart.namespace,
  );
  if (chart && release) {
    leave(`Helm release ${release.namespace}/${release.name}`, release.manifest);
    const current = releasesOf(context, (each) => each === name)[0];
    chart = current && { ...chart, name: current.name, namespace: current.namespace };
  }
  return { content: { ...target, objects, chart }, notes };
}
