// Looks at a target's objects and their pods, again and again.
import { mapsAt, numberAt, stringAt } from '../../base/json.ts';
import { ignoring } from '../../kube/kube-error.ts';
import { hasReadiness } from '../../objects/health/readiness.ts';
import { isCrd, isCustomResource, type KubeObject, podSpecPath, refId } from '../../objects/object.ts';
import type { Session } from '../session/session.ts';
import { type ListedObject, type ObjectHealth, readHealth } from '../target-health.ts';
import { hasRestartedSince, incidentOf, shouldKeepRunning } from './pod-incidents.ts';
import type { Trouble } from './soak-clock.ts';

/** Enough for a custom resource that owns a Deployment, through another of its operator's. */
const MOST_OWNERS = 5;

export class Observer {
  readonly #session: Session;
  readonly #listed: ListedObject[];
  readonly #followsPods: boolean;
  readonly #byUid = new Map<string | undefined, ListedObject>();
  readonly #readyReplicas = new Map<string, number | undefined>();
  /** By UID, as of the last look. */
  #pods: Map<string | undefined, KubeObject> | undefined;

  constructor(session: Session, listed: ListedObject[], { followsPods }: { followsPods: boolean }) {
    this.#session = session;
    this.#listed = listed;
    this.#followsPods = followsPods;
  }

  /** Unless `whole`, skips the kinds that are healthy as long as they exist, which may be many and large. */
  async look({ whole }: { whole: boolean }): Promise<Trouble[]> {
    const { healthChecks } = this.#session.project;
    const listed = this.#listed.filter(({ object }) => whole || (hasReadiness(object, healthChecks) && !isCrd(object)));
    const [objects, pods] = await Promise.all([readHealth(this.#session, listed), this.#readPods()]);
    for (const each of objects) if (each.live) this.#byUid.set(each.live.metadata.uid, each);
    const before = this.#pods;
    const incidents = before ? pods.flatMap((pod) => incidentOf(pod, before.get(pod.metadata.uid)) ?? []) : [];
    const ofPods = await Promise.all(
      incidents.map(async ({ pod, state, reason }) => {
        const owner = await this.#ownerOf(pod);
        return owner ? [{ manifest: owner.manifest, object: owner.object, state, reason }] : [];
      }),
    );
    this.#pods = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
    return [...ofPods.flat(), ...objects.flatMap((each) => this.#troubleOf(each) ?? [])];
  }

  /** Whether the last look found that a container of the target has restarted since `time`. */
  async sawRestartSince(time: number): Promise<boolean> {
    const restarted = [...(this.#pods?.values() ?? [])].filter((pod) => hasRestartedSince(pod, time));
    return (await Promise.all(restarted.map((pod) => this.#ownerOf(pod)))).some(Boolean);
  }

  #troubleOf({ manifest, object, live, state, reason }: ObjectHealth): Trouble | undefined {
    const id = refId(object);
    const replicas = numberAt(live, 'spec', 'replicas');
    if (state === 'ready') {
      this.#readyReplicas.set(id, replicas);
      return undefined;
    }
    const isScaling = state === 'waiting' && this.#readyReplicas.has(id) && this.#readyReplicas.get(id) !== replicas;
    return { manifest, object, state: isScaling ? 'scaling' : state, reason };
  }

  /** A custom resource may have no pods, so beside those alone the identity need not be allowed to list any. */
  async #readPods(): Promise<KubeObject[]> {
    if (!this.#followsPods) return [];
    const objects = this.#listed.map(({ object }) => object).filter(({ namespace }) => namespace);
    const withWorkloads = new Set(objects.filter(podSpecPath).map(({ namespace }) => namespace));
    const namespaces = new Set([
      ...withWorkloads,
      ...objects.filter(isCustomResource).map(({ namespace }) => namespace),
    ]);
    const lists = [...namespaces].map(async (namespace) => {
      const listing = this.#session.cluster.list({ apiVersion: 'v1', kind: 'Pod', namespace });
      return (await (withWorkloads.has(namespace) ? listing : listing.catch(ignoring('forbidden')))) ?? [];
    });
    return (await Promise.all(lists)).flat().filter(shouldKeepRunning);
  }

  /** The target's object that controls this one, directly or through others. */
  async #ownerOf(object: KubeObject, depth = 0): Promise<ListedObject | undefined> {
    const { uid, namespace } = object.metadata;
    const owner = mapsAt(object.metadata, 'ownerReferences').find(({ controller }) => controller);
    const text = (field: string): string => stringAt(owner, field) ?? '';
    const listed = this.#byUid.get(uid) ?? this.#byUid.get(text('uid'));
    if (listed || !owner || depth >= MOST_OWNERS) return listed;
    const ref = { apiVersion: text('apiVersion'), kind: text('kind'), namespace, name: text('name') };
    const reading = this.#session.cluster.get(ref);
    // Without ReplicaSets, no crash of a Deployment's pod would count. Other owners may be another team's.
    const next = await (ref.kind === 'ReplicaSet' ? reading : reading.catch(ignoring('forbidden', 'unknown-type')));
    return next && this.#ownerOf(next, depth + 1);
  }
}
