import { groupBy } from '../../base/group-by.ts';
import type { Note } from '../../contract/documents.ts';
import { enumerateObjects, warning } from '../../contract/notes.ts';
import { ignoreKubeError } from '../../kube/kube-error.ts';
import { evidenceOfManagement, type GitOpsOwner, gitOpsOwnersOf } from '../../objects/gitops-owner.ts';
import { describeRef, type KubeObject, refId, refOf } from '../../objects/object.ts';
import type { Session } from '../session/session.ts';
import type { PlanCheck } from './check.ts';

const REMEDIES = {
  Flux: 'Suspend it first.',
  'Argo CD': 'Delete the Application first, without cascading.',
};

async function readOwner(
  { tool, ref }: GitOpsOwner,
  { cluster, discovery }: Session,
): Promise<KubeObject | 'gone' | undefined> {
  const served = discovery.findAnyVersion(ref);
  if (!served) return undefined;
  const found = await cluster.get({ ...ref, apiVersion: served.apiVersion });
  // An Application that is not found may be in another namespace, since the annotation does not name Argo CD's own.
  return found ?? (tool === 'Flux' ? 'gone' : undefined);
}

async function notesOf(owner: GitOpsOwner, objects: KubeObject[], session: Session): Promise<Note[]> {
  const found = await readOwner(owner, session).catch(ignoreKubeError);
  const managed = objects.filter((live) => evidenceOfManagement(live, owner, found, Date.now()));
  if (managed.length === 0) return [];
  const cause = found ? 'still manages' : 'wrote these in the last 24 hours, and may still manage';
  const names = enumerateObjects(managed.map(refOf));
  const risk = `${owner.tool} can undo this deploy, or delete them. ${REMEDIES[owner.tool]}`;
  return [warning('takeover', `${owner.tool}'s ${describeRef(owner.ref)} ${cause}: ${names}. ${risk}`)];
}

/** Warns of objects that Flux or Argo CD still seems to manage. It never refuses a deploy. */
export const oldControllers: PlanCheck = async ({ manifests }, session) => {
  const owned = manifests
    .flatMap(({ objects }) => objects.flatMap(({ live }) => live ?? []))
    .flatMap((live) => gitOpsOwnersOf(live).map((owner) => ({ live, owner })));
  const notes = [...groupBy(owned, ({ owner }) => refId(owner.ref)).values()].map((same) =>
    same[0] ? notesOf(same[0].owner, [...new Set(same.map(({ live }) => live))], session) : [],
  );
  return { notes: (await Promise.all(notes)).flat() };
};
