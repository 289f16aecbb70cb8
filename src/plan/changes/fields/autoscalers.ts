// Finds the object that scales a workload: an autoscaler, an Argo Rollout or a Flagger Canary.

import { ahead } from '../../../base/ahead.ts';
import { groupBy } from '../../../base/group-by.ts';
import { type JsonMap, mapAt, stringAt } from '../../../base/json.ts';
import type { Connection } from '../../../kube/connection.ts';
import { ignoring } from '../../../kube/kube-error.ts';
import { type FieldPath, valueAt } from '../../../objects/field-path.ts';
import {
  describeObject,
  groupKindOf,
  type KubeObject,
  type ObjectId,
  type ObjectRef,
  objectId,
  type TypeRef,
} from '../../../objects/object.ts';
import { managersAt } from './comparison.ts';
import { SELECTOR } from './filled-fields.ts';

export const REPLICAS: FieldPath = ['spec', 'replicas'];

interface Scaler {
  type: TypeRef;
  /** References to the objects that it controls. */
  targets(spec: JsonMap): JsonMap[];
  /** Its controller's field manager. If we may not list the type, this name in `managedFields` reveals the scaler. */
  manager?: string;
}

const SCALERS: Scaler[] = [
  {
    type: { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' },
    targets: (spec) => [mapAt(spec, 'scaleTargetRef')],
    manager: 'kube-controller-manager',
  },
  // KEDA makes a HorizontalPodAutoscaler, so only a rendered ScaledObject needs a look.
  {
    type: { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject' },
    targets: (spec) => [mapAt(spec, 'scaleTargetRef')],
  },
  {
    type: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' },
    // Without `scaleDown`, the user scales the Deployment down in the source.
    targets: (spec) =>
      (stringAt(spec, 'workloadRef', 'scaleDown') ?? 'never') === 'never' ? [] : [mapAt(spec, 'workloadRef')],
    manager: 'rollouts-controller',
  },
  {
    type: { apiVersion: 'flagger.app/v1beta1', kind: 'Canary' },
    targets: (spec) => [
      mapAt(spec, 'targetRef'),
      { kind: 'Service', name: stringAt(spec, 'service', 'name') ?? stringAt(spec, 'targetRef', 'name') },
    ],
    manager: 'flagger',
  },
];

/** The field that a scaler controls: a workload's replicas, or the selector of the Service in front of a Canary. */
export function scaledPath(type: TypeRef): FieldPath {
  return groupKindOf(type) === 'Service' ? SELECTOR : REPLICAS;
}

function controls(scaler: Scaler, candidate: KubeObject, live: KubeObject): boolean {
  return (
    candidate.metadata.namespace === live.metadata.namespace &&
    scaler
      .targets(mapAt(candidate, 'spec'))
      .some(({ name, kind = 'Deployment' }) => name === live.metadata.name && kind === live.kind)
  );
}

/** Names the autoscaler of a live object, and says whether this run prunes it. */
export type FindAutoscaler = (live: KubeObject) => Promise<Autoscaler | undefined>;
interface Autoscaler {
  name: string;
  isPruned: boolean;
}

const USUALLY_SCALED = new Set(['Deployment.apps', 'StatefulSet.apps']);

/** Lists the live scalers, once for each type and namespace. */
export class ScalerListings {
  readonly #context: Pick<Connection, 'cluster' | 'discovery'>;
  readonly #listings = new Map<string, Promise<KubeObject[] | undefined>>();

  constructor(context: Pick<Connection, 'cluster' | 'discovery'>) {
    this.#context = context;
  }

  /** Starts the lists for objects that will probably be asked about, which saves a round trip. */
  expect(refs: ObjectRef[]): this {
    for (const { namespace } of refs.filter((ref) => USUALLY_SCALED.has(groupKindOf(ref)))) {
      if (namespace) for (const scaler of SCALERS) void this.of(scaler, namespace);
    }
    return this;
  }

  /** Undefined if the identity may not list them. */
  of(scaler: Scaler, namespace: string): Promise<KubeObject[] | undefined> {
    const key = `${scaler.type.kind}/${namespace}`;
    const listing = this.#listings.get(key) ?? ahead(this.#list(scaler, namespace));
    this.#listings.set(key, listing);
    return listing;
  }

  async #list(scaler: Scaler, namespace: string): Promise<KubeObject[] | undefined> {
    const { cluster, discovery } = this.#context;
    const type = scaler.manager && discovery.findAnyVersion(scaler.type);
    return type
      ? cluster.list({ apiVersion: type.apiVersion, kind: type.kind, namespace }).catch(ignoring('forbidden'))
      : [];
  }
}

export function autoscalerFinder(
  listings: ScalerListings,
  rendered: KubeObject[],
  pruned: ReadonlySet<ObjectId>,
): FindAutoscaler {
  const planned = groupBy(rendered, groupKindOf);
  const renderedIds = new Set(rendered.map(objectId));
  const find = async (scaler: Scaler, live: KubeObject, namespace: string): Promise<Autoscaler[]> => {
    const existing = await listings.of(scaler, namespace);
    // A live scaler that is also rendered counts as pruned: its rendered version, listed first, says what it will scale.
    const isLeaving = (object: KubeObject): boolean =>
      pruned.has(objectId(object)) || renderedIds.has(objectId(object));
    const found = [
      ...(planned.get(groupKindOf(scaler.type)) ?? []).map((object) => ({ object, isPruned: false })),
      ...(existing ?? []).map((object) => ({ object, isPruned: isLeaving(object) })),
    ]
      .filter(({ object }) => controls(scaler, object, live))
      .map(({ object, isPruned }) => ({ name: describeObject(object), isPruned }));
    if (found.length > 0 || existing) return found;
    const hasWritten = scaler.manager && managersAt(live, scaledPath(live)).includes(scaler.manager);
    return hasWritten ? [{ name: `a ${scaler.type.kind}`, isPruned: false }] : [];
  };
  return async (live) => {
    const { namespace } = live.metadata;
    if (!namespace || valueAt(live, scaledPath(live)) === undefined) return undefined;
    const scalers = SCALERS.filter(({ type }) => scaledPath(live) === REPLICAS || type.kind === 'Canary');
    const found = (await Promise.all(scalers.map((scaler) => find(scaler, live, namespace)))).flat();
    return found.find(({ isPruned }) => !isPruned) ?? found[0];
  };
}
