// What becomes of inventory entries that a manifest no longer deploys.

import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, info, warning } from '../../contract/notes.ts';
import { prunes } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import type { Directives } from '../../objects/annotations/directives.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { liveDirectives, outlivesManifest } from '../../objects/annotations/policies.ts';
import { type KubeObject, type ObjectId, refId, refOf } from '../../objects/object.ts';
import { ownerOf } from '../../objects/ownership.ts';
import type { InventoryEntry } from '../../state/records.ts';
import type { Change } from '../change.ts';
import type { UpgradeTargets } from '../changes/upgrade-targets.ts';
import type { ManifestContext } from '../manifest-context.ts';
import type { OtherOwners } from '../other-owners.ts';
import type { ManifestPlan } from '../plan.ts';

/** The word that each fate's note starts with; `delete` and `forget` need none. */
const EXPLANATIONS = {
  keep: "Left in the cluster and no longer managed, because of an annotation or as part of a chart's crds/",
  disown: 'Left in the cluster, because someone else has replaced or adopted it',
  moved: 'Not pruned, because a manifest outside this run now renders it',
  adopted: 'Not deleted by the rollback, because it existed before this manifest took it over',
  imported: 'Deployed by another tool and no longer rendered; never pruned, so delete it by hand',
  unpruned: 'No longer rendered; --prune deletes it',
  unverified: 'Not pruned, because the manifests outside this run could not be rendered',
} as const;
type Fate = keyof typeof EXPLANATIONS | 'delete' | 'forget' | 'carry';

function isStillOurs(entry: InventoryEntry, live: KubeObject, { owner: us, desired }: ManifestContext): boolean {
  const owner = ownerOf(live);
  if (owner) return owner === us;
  // Without a record of ours, `destroy` works from the other tool's list, which has no UIDs.
  return entry.uid === live.metadata.uid || (entry.imported === true && !desired.history.record);
}

interface Deployed {
  desiredObjects: DesiredObject[];
  handled: ReadonlySet<ObjectId>;
  upgrade: UpgradeTargets;
}

export async function planStaleObjects(
  context: ManifestContext,
  otherOwners: OtherOwners,
  { desiredObjects, handled, upgrade }: Deployed,
): Promise<Pick<ManifestPlan, 'deletions' | 'carried' | 'released' | 'notes'>> {
  const { desired } = context;
  const removing = desired.deployType === 'delete';
  const stillRendered = new Map(removing ? [] : desiredObjects.map(({ id, entry }) => [id, entry.annotations]));
  let renderError: string | undefined;

  const fateOfUnwanted = async (id: ObjectId): Promise<Fate> => {
    if (otherOwners.held.has(id)) return 'moved';
    const elsewhere = await otherOwners.renderedElsewhere();
    if (!('error' in elsewhere)) return elsewhere.has(id) ? 'moved' : 'delete';
    renderError = elsewhere.error;
    return 'unverified';
  };

  const fateOf = async (entry: InventoryEntry, directives: Directives): Promise<Fate> => {
    const id = refId(entry);
    const live = context.live.objects.get(id);
    const idle = stillRendered.has(id);
    if (upgrade.retained.has(id) || upgrade.skipped.has(id)) return 'carry';
    if (!idle && (otherOwners.rendered.has(id) || otherOwners.listedElsewhere.has(id))) return 'forget';
    // A Job that has run and expired must still be known to the manifest that it moves to.
    if (!live) return idle || (entry.completed && (await fateOfUnwanted(id)) !== 'delete') ? 'carry' : 'forget';
    if (outlivesManifest(directives, removing) || outlivesManifest(liveDirectives(live), removing)) {
      if (idle) return 'carry';
      return directives.hook ? 'forget' : 'keep';
    }
    if (entry.imported && (!removing || desired.history.record)) return idle ? 'carry' : 'imported';
    if (!isStillOurs(entry, live, context)) return 'disown';
    const mayDelete = desired.kind === 'rollback' ? desired.undone.has(id) : prunes(desired, context);
    if (!mayDelete) return idle ? 'carry' : 'unpruned';
    if (desired.kind === 'rollback' && entry.adopted) return 'adopted';
    return fateOfUnwanted(id);
  };

  const carried: InventoryEntry[] = [];
  const deletions: Change[] = [];
  const released: ObjectId[] = [];
  const explained = new Map<keyof typeof EXPLANATIONS, InventoryEntry[]>();
  for (const listed of desired.history.inventory) {
    const id = refId(listed);
    // What an uninstall deploys goes as well, under the same guards as the rest.
    if (handled.has(id) && !removing) continue;
    // An object that this type of deploy leaves out is never written, but may have just been marked to be kept.
    const entry = stillRendered.has(id) ? { ...listed, annotations: stillRendered.get(id) } : listed;
    const { directives } = parseAnnotations(entry, entry.annotations);
    const fate = await fateOf(entry, directives);
    const live = context.live.objects.get(id);
    carried.push({ ...entry, retained: upgrade.retained.has(id) || undefined });
    if (fate === 'forget' || fate === 'keep' || fate === 'disown') released.push(id);
    if (fate === 'delete' && live) {
      const passive = stillRendered.has(id);
      const notes = passive ? [info('lifecycle', `Its werf.io/deploy-on leaves out this ${desired.deployType}.`)] : [];
      const deletion = { id, ref: refOf(live), directives, live, previous: context.previous.get(id), passive, notes };
      deletions.push({ ...deletion, action: 'delete', facts: [{ kind: 'deletes', path: [] }] });
    } else if (fate !== 'delete' && fate !== 'forget' && fate !== 'carry') {
      explained.set(fate, [...(explained.get(fate) ?? []), entry]);
    }
  }
  const notes = [...explained].map(([fate, entries]): Note => {
    const message = `${EXPLANATIONS[fate]}: ${enumerateObjects(entries)}.`;
    if (fate === 'unverified') return warning('not-pruned', `${message} ${renderError}`);
    return (fate === 'unpruned' || fate === 'imported' ? warning : info)('not-pruned', message);
  });
  return { deletions, carried, released, notes };
}
