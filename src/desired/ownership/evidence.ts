// Gathers the facts that `owners.ts` decides by. The repository is searched only if a stored origin leaves doubt.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { type Checkout, commitsAmong, isLeftOut, projectFileCandidates } from '../../config/checkout.ts';
import { checkContext } from '../../config/context-guard.ts';
import { inspectProject } from '../../config/load.ts';
import { isNamespace, objectId, refId } from '../../objects/object.ts';
import type { ManifestRecord } from '../../state/records.ts';
import type { DesiredContext } from '../context.ts';
import type { DesiredManifest } from '../manifest.ts';
import { needsEvidence, type OwnerEvidence } from './owners.ts';

/** The manifests that another tazuna.yaml lists. Undefined if it is invalid, or does not use this run's state. */
async function manifestsSharingState(
  { project, target, runContext }: DesiredContext,
  file: string,
): Promise<string[] | undefined> {
  const { environment } = project;
  // Its Terraform states are read only if the file cannot be understood without them.
  const other =
    (await inspectProject({ file, environment })).project ??
    (await inspectProject({ file, environment, run: runContext })).project;
  if (other?.stateNamespace !== project.stateNamespace) return undefined;
  if (other.name !== undefined && other.name !== project.name) return undefined;
  const { clusterUids } = other.guard;
  if (clusterUids.length > 0 && !clusterUids.includes(target.clusterUid ?? '')) return undefined;
  return checkContext(other.guard, target.context).then(
    () => other.manifests.map(({ name }) => name),
    () => undefined,
  );
}

async function readOtherFiles(
  context: DesiredContext,
  { root, location }: Checkout,
  paths: string[],
): Promise<OwnerEvidence['otherFiles']> {
  const files = new Map<string, string[] | undefined>();
  for (const path of new Set(paths)) {
    if (!root || isAbsolute(path) || path === location.path) continue;
    if (existsSync(join(root, path))) files.set(path, await manifestsSharingState(context, join(root, path)));
    else if (await isLeftOut(root, path, context.runContext)) files.set(path, undefined);
  }
  return files;
}

function commitsOf({ revisions }: ManifestRecord): string[] {
  return revisions.flatMap(({ commit }) => (commit && /^[0-9a-f]{40,64}$/.test(commit) ? commit : []));
}

export async function gatherEvidence(
  context: DesiredContext,
  checkout: Checkout,
  records: ManifestRecord[],
  rendered: DesiredManifest[],
): Promise<OwnerEvidence> {
  const { project, runContext } = context;
  const doubtful = records.filter(({ origin }) => needsEvidence(origin, checkout));
  const searched = doubtful.length > 0 ? checkout.root : undefined;
  const [candidates, commits] = searched
    ? await Promise.all([
        projectFileCandidates(searched, runContext),
        commitsAmong(searched, [...new Set(doubtful.flatMap(commitsOf))], runContext),
      ])
    : [];
  const paths = [...records.flatMap(({ origin }) => origin?.path ?? []), ...(candidates ?? [])];
  const ids = new Set(rendered.flatMap(({ content }) => content.objects.map(({ object }) => objectId(object))));
  const sharesObjects = ({ inventory }: ManifestRecord): boolean => {
    // Unrelated projects often declare the same Namespace, so it counts only where there is nothing else.
    const specific = inventory.filter((entry) => !isNamespace(entry));
    return (
      inventory.length === 0 || (specific.length > 0 ? specific : inventory).some((entry) => ids.has(refId(entry)))
    );
  };
  return {
    checkout,
    listed: new Set(project.manifests.map(({ name }) => name)),
    movedFrom: project.movedFrom,
    otherFiles: await readOtherFiles(context, checkout, paths),
    records: records.map((record) => ({
      name: record.name,
      origin: record.origin,
      sharesObjects: sharesObjects(record),
      hasCommit: commits && commitsOf(record).length > 0 ? commitsOf(record).some((id) => commits.has(id)) : undefined,
    })),
  };
}
