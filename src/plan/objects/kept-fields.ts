// Fields that keep their live value: those of `ignoreFields`, and the replicas of an autoscaler's target.
import { failedWith } from '../../kube/kube-error.ts';
import { managersOf } from '../../kube/managed-fields.ts';
import type { Note } from '../../model/documents.ts';
import { type FieldPath, formatPath, isWithin, valueAt, withValueAt } from '../../model/field-path.ts';
import { jsonEqual, mapAt, stringAt } from '../../model/json.ts';
import type { IgnoreRule } from '../../model/manifest.ts';
import { describeObject, groupKindOf, isSecret, type KubeObject, type ObjectId, objectId } from '../../model/object.ts';
import type { Intent } from '../intent.ts';
import { info } from '../notes.ts';
import type { PlanContext } from '../plan.ts';
import { pathsIn } from '../source/unstable.ts';
import type { Desired } from './desired.ts';

export const REPLICAS: FieldPath = ['spec', 'replicas'];

export function ignoredPaths(object: KubeObject, rules: IgnoreRule[]): FieldPath[] {
  const { name, namespace } = object.metadata;
  return rules
    .filter((rule) => rule.kind === object.kind || rule.kind === groupKindOf(object))
    .filter((rule) => (rule.name ?? name) === name && (rule.namespace ?? namespace) === namespace)
    .flatMap((rule) => rule.paths);
}

/** A provider's value may be a mere word of a field, as a user name is of an image. That alone does not hold it. */
function heldPaths({ id, source }: Desired, live: KubeObject, { keptPaths, isRotated }: Intent): FieldPath[] {
  return pathsIn(keptPaths, id).filter((path) => {
    const current = valueAt(live, path);
    return current !== undefined && (isSecret(source) || (isRotated?.(valueAt(source, path), current) ?? true));
  });
}

function heldNotes(desired: Desired, live: KubeObject, intent: Intent): Note[] {
  if (intent.deployType !== 'rollback') return [];
  return heldPaths(desired, live, intent)
    .filter((path) => !jsonEqual(valueAt(desired.source, path), valueAt(live, path)))
    .map((path) => info('kept-field', `${formatPath(path)} is not rolled back, because it holds a provider's value.`));
}

/** The paths of `ignoreFields`, and those that the intent keeps and the live object has. */
export function pinnedPaths(desired: Desired, live: KubeObject, intent: Intent): FieldPath[] {
  return [...ignoredPaths(desired.source, intent.manifest.ignoreFields), ...heldPaths(desired, live, intent)];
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

/** Names the autoscaler of a live workload, and says whether this run prunes it. */
export type FindAutoscaler = (live: KubeObject) => Promise<{ name: string; isPruned: boolean } | undefined>;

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
      return type ? await cluster.list({ apiVersion: type.apiVersion, kind: type.kind, namespace }) : [];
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
    const found = [...planned, ...(existing ?? [])]
      .filter((candidate) => scales(candidate, live))
      .map((autoscaler) => ({ name: describeObject(autoscaler), isPruned: pruned.has(objectId(autoscaler)) }));
    if (found.length > 0 || existing) return found.find(({ isPruned }) => !isPruned) ?? found[0];
    const scaledByController = managersOf(live).some(
      ({ manager, subresource }) => manager === 'kube-controller-manager' && subresource === 'scale',
    );
    return scaledByController ? { name: 'an autoscaler', isPruned: false } : undefined;
  };
}

export interface KeptFields {
  kept: FieldPath[];
  /** `kept`, and the replicas of an autoscaler that this run prunes: it goes on scaling after the review. */
  unreviewed: FieldPath[];
  notes: Note[];
}

export async function keptFields(
  desired: Desired,
  live: KubeObject,
  intent: Intent,
  findAutoscaler: FindAutoscaler,
): Promise<KeptFields> {
  const { source, directives } = desired;
  const kept = pinnedPaths(desired, live, intent);
  const notes = heldNotes(desired, live, intent);
  const withReplicas = [...kept, REPLICAS];
  const [wanted, actual] = [valueAt(source, REPLICAS), valueAt(live, REPLICAS)];
  // Leaving out the replicas that our own create set would reset them to the server's default.
  if (directives.replicasOnCreation !== undefined && wanted === undefined) {
    return { kept: withReplicas, unreviewed: withReplicas, notes };
  }
  const autoscaler = isWithin(REPLICAS, kept) ? undefined : await findAutoscaler(live);
  if (!autoscaler || autoscaler.isPruned) return { kept, unreviewed: autoscaler ? withReplicas : kept, notes };
  const note = info('kept-field', `${formatPath(REPLICAS)} stays at ${actual}, because ${autoscaler.name} scales it.`);
  return {
    kept: withReplicas,
    unreviewed: withReplicas,
    notes: wanted === undefined || wanted === actual ? notes : [...notes, note],
  };
}
