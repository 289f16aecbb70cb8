// Finds the objects that did not fail a deploy but are paused or unhealthy, for the result document.

import type { Execution } from '../apply/executor.ts';
import { awaitsConsumer } from '../apply/wait/ready-wait.ts';
import type { HealthNotice, ResultDocument } from '../contract/documents.ts';
import { sourcesById } from '../desired/object.ts';
import { KubeError } from '../kube/kube-error.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { isTransient } from '../objects/annotations/policies.ts';
import { readinessOf } from '../objects/health/readiness.ts';
import { type Readiness, waiting } from '../objects/health/result.ts';
import { type ObjectRef, refId } from '../objects/object.ts';
import type { Change } from '../plan/change.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import type { Session } from './session/session.ts';

/** An object that the run did not write. `planned` is its health in the plan, if the plan read it. */
interface Untouched {
  ref: ObjectRef;
  planned?: Readiness;
}

function untouchedObjects(
  { desired, objects, status }: ManifestPlan,
  awaited: Set<Change>,
  { project }: Session,
): Untouched[] {
  if (status === 'removed') return [];
  if (status === 'held') {
    const running = sourcesById(desired.history.previous);
    return desired.history.inventory
      .filter((entry) => running.has(refId(entry)) && !entry.completed)
      .filter((entry) => !isTransient(parseAnnotations(entry, entry.annotations).directives))
      .map(({ apiVersion, kind, namespace, name }) => ({ ref: { apiVersion, kind, namespace, name } }));
  }
  return objects
    .filter((object) => object.action === 'unchanged' && !awaited.has(object) && !isTransient(object.directives))
    .flatMap(({ ref, live }) => (live ? { ref, planned: readinessOf(live, project.healthChecks) } : []));
}

/** Reads the object unless it was healthy when planned, since the deploy may have fixed it. */
async function unhealthyStateOf(
  { cluster, project, runContext }: Session,
  { ref, planned }: Untouched,
): Promise<Readiness | undefined> {
  if (planned?.state === 'ready') return undefined;
  try {
    const now = await cluster.get(ref);
    if (!now) return waiting('it no longer exists');
    const readiness = readinessOf(now, project.healthChecks);
    return readiness.state === 'ready' || (await awaitsConsumer(now, cluster)) ? undefined : readiness;
  } catch (thrown) {
    if (thrown instanceof KubeError || runContext.signal.aborted) return planned;
    throw thrown;
  }
}

export async function healthOf(
  session: Session,
  manifests: ManifestPlan[],
  { outcomes }: Execution,
): Promise<Pick<ResultDocument, 'paused' | 'unhealthy'>> {
  const paused: HealthNotice[] = [];
  const unhealthy: HealthNotice[] = [];
  const awaited = new Set<Change>();
  for (const [operation, { pause }] of outcomes) {
    if (operation.type === 'ready') awaited.add(operation.object);
    if (!pause || !operation.manifest || !('object' in operation)) continue;
    const object = operation.type === 'external' ? operation.target : operation.object.ref;
    paused.push({ manifest: operation.manifest.desired.manifest.name, object, reason: pause });
  }
  const unchanged = manifests.flatMap((plan) =>
    untouchedObjects(plan, awaited, session).map((object) => ({ manifest: plan.desired.manifest.name, object })),
  );
  const judged = unchanged.map(async (one) => ({ ...one, readiness: await unhealthyStateOf(session, one.object) }));
  for (const { manifest, object, readiness } of await Promise.all(judged)) {
    if (!readiness) continue;
    const notices = readiness.state === 'paused' ? paused : unhealthy;
    notices.push({ manifest, object: object.ref, reason: readiness.reason });
  }
  return { ...(paused.length > 0 && { paused }), ...(unhealthy.length > 0 && { unhealthy }) };
}
