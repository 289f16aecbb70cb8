import { selectManifests } from '../../config/selection.ts';
import { DOCUMENT_FORMAT, type StatusDocument } from '../../contract/documents.ts';
import { inventoryOf } from '../../desired/history.ts';
import { KubeError } from '../../kube/kube-error.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { readinessOf } from '../../objects/health/readiness.ts';
import { refId } from '../../objects/object.ts';
import type { InventoryEntry } from '../../state/records.ts';
import type { Session } from '../session/session.ts';

type ObjectStatus = StatusDocument['manifests'][number]['objects'][number];

const STATUS_WORDS = { ready: 'Ready', waiting: 'NotReady', paused: 'NotReady', failed: 'Error' } as const;

/** Returns no row for a missing object that is meant to be gone, such as a hook that has run. */
async function statusOf({ cluster, discovery, project }: Session, entry: InventoryEntry): Promise<ObjectStatus[]> {
  const { apiVersion, kind, namespace, name } = entry;
  const ref = { apiVersion, kind, namespace, name };
  try {
    const served = discovery.findAnyVersion(ref);
    const live = served && (await cluster.get({ ...ref, apiVersion: served.apiVersion }));
    if (live) {
      const { state, reason } = readinessOf(live, project.healthChecks);
      return [{ ...ref, status: STATUS_WORDS[state], detail: state === 'ready' ? undefined : reason }];
    }
    const { directives } = parseAnnotations(entry, entry.annotations);
    const isMeantToBeGone =
      entry.completed || isTransient(directives) || directives.resourcePolicies.includes('skip-create');
    return isMeantToBeGone ? [] : [{ ...ref, status: 'Missing' }];
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    return [{ ...ref, status: 'Error', detail: error.message }];
  }
}

export async function readStatus(session: Session): Promise<StatusDocument> {
  const manifests = selectManifests(session.project, session.runContext.selection).map(async ({ name }) => {
    const entries = inventoryOf(session, name).toSorted((a, b) => (refId(a) < refId(b) ? -1 : 1));
    const objects = await Promise.all(entries.map((entry) => statusOf(session, entry)));
    return { name, revision: session.store.records.get(name)?.revisions.at(-1)?.number, objects: objects.flat() };
  });
  return {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'status',
    target: session.target,
    manifests: await Promise.all(manifests),
  };
}
