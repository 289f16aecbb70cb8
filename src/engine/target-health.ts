// The health of all the objects that state lists for a target, whether or not a run has touched them.
import { awaitsConsumer } from '../apply/wait/ready-wait.ts';
import { inventoryOf } from '../desired/history.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { isTransient } from '../objects/annotations/policies.ts';
import { readinessOf } from '../objects/health/readiness.ts';
import { failed, type Readiness, ready } from '../objects/health/result.ts';
import { type KubeObject, type ObjectRef, refId } from '../objects/object.ts';
import type { Session } from './session/session.ts';

export interface ListedObject {
  manifest: string;
  object: ObjectRef;
  /** Such as a Job that has completed, which its TTL may delete. */
  mayBeGone: boolean;
}

export interface ObjectHealth extends ListedObject, Readiness {
  live?: KubeObject;
}

/** Leaves out hooks and the like, whose outcome the deploy has judged. */
export function listedObjects(session: Session): ListedObject[] {
  return session.project.manifests.flatMap(({ name: manifest }) =>
    inventoryOf(session, manifest).flatMap((entry) => {
      const { kind, namespace, name, completed, retained, imported } = entry;
      const { directives } = parseAnnotations(entry, entry.annotations);
      if (isTransient(directives)) return [];
      const { apiVersion } = session.discovery.find(entry) ?? session.discovery.findAnyVersion(entry) ?? entry;
      const mayBeGone =
        Boolean(completed || retained || imported) || directives.resourcePolicies.includes('skip-create');
      return { manifest, object: { apiVersion, kind, namespace, name }, mayBeGone };
    }),
  );
}

export async function readHealth({ cluster, project }: Session, listed: ListedObject[]): Promise<ObjectHealth[]> {
  const found = await cluster.getMany(listed.map(({ object }) => object));
  return Promise.all(
    listed.map(async (each) => {
      const live = found.get(refId(each.object));
      if (!live) return { ...each, ...(each.mayBeGone ? ready('it is gone') : failed('it no longer exists')) };
      const isUnused = await awaitsConsumer(live, cluster);
      return { ...each, live, ...(isUnused ? ready('it awaits a consumer') : readinessOf(live, project.healthChecks)) };
    }),
  );
}
