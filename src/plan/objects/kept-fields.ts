// Fields that keep their live value: those of `ignoreFields`, and the replicas of an autoscaler's target.
import { failedWith } from '../../kube/kube-error.ts';
import { managersOf } from '../../kube/managed-fields.ts';
import { type FieldPath, valueAt, withValueAt } from '../../model/field-path.ts';
import { mapAt, stringAt } from '../../model/json.ts';
import type { IgnoreRule } from '../../model/manifest.ts';
import { describeObject, groupKindOf, type KubeObject, type ObjectId, objectId } from '../../model/object.ts';
import type { PlanContext } from '../plan.ts';

export const REPLICAS: FieldPath = ['spec', 'replicas'];

export function ignoredPaths(object: KubeObject, rules: IgnoreRule[]): FieldPath[] {
  const { name, namespace } = object.metadata;
  return rules
    .filter((rule) => rule.kind === object.kind || rule.kind === groupKindOf(object))
    .filter((rule) => (rule.name ?? name) === name && (rule.namespace ?? namespace) === namespace)
    .flatMap((rule) => rule.paths);
}

export function withLiveValues(body: KubeObject, live: KubeObject, paths: FieldPath[]): KubeObject {
  return paths.reduce((result, path) => withValueAt(result, path, valueAt(live, path)), body);
}

const HPA = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
const AUTOSCALER_KINDS = [groupKindOf(HPA), 'ScaledObject.keda.sh'];

function scales(autoscaler: KubeObject, workload: KubeObject): boolean {
  const target = mapAt(autoscaler, 'spec', 'scaleTargetRef');
  return (
    autoscaler.metadata.namespace === workload.metadata.namespace &&
    target.name === workload.metadata.name &&
    (stringAt(target, 'kind') ?? 'Deployment') === workload.kind
  );
}

/** Names the autoscaler of a live workload, if it has one after this run. */
export type FindAutoscaler = (live: KubeObject) => Promise<string | undefined>;

export function autoscalerFinder(
  { cluster, discovery }: PlanContext,
  rendered: KubeObject[],
  pruned: ReadonlySet<ObjectId>,
): FindAutoscaler {
  const planned = rendered.filter((object) => AUTOSCALER_KINDS.includes(groupKindOf(object)));
  const listings = new Map<string, Promise<KubeObject[] | undefined>>();
  const list = async (namespace: string): Promise<KubeObject[] | undefined> => {
    try {
      const type = discovery.findAnyVersion(HPA);
      const found = type ? await cluster.list({ apiVersion: type.apiVersion, kind: type.kind, namespace }) : [];
      return found.filter((autoscaler) => !pruned.has(objectId(autoscaler)));
    } catch (error) {
      if (failedWith(error, 'forbidden')) return undefined;
      throw error;
    }
  };
  return async (live) => {
    const { namespace } = live.metadata;
    if (!namespace || valueAt(live, REPLICAS) === undefined) return undefined;
    if (!listings.has(namespace)) listings.set(namespace, list(namespace));
    const existing = await listings.get(namespace);
    const autoscaler = [...planned, ...(existing ?? [])].find((candidate) => scales(candidate, live));
    if (autoscaler || existing) return autoscaler && describeObject(autoscaler);
    const scaledByController = managersOf(live).some(
      ({ manager, subresource }) => manager === 'kube-controller-manager' && subresource === 'scale',
    );
    return scaledByController ? 'an autoscaler' : undefined;
  };
}
