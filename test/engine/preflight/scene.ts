// Runs preflight on a plan that is built by hand, with a list of objects as the cluster.
import { preflight } from '../../../src/engine/checks/preflight/preflight.ts';
import { SECRET_PRODUCERS } from '../../../src/engine/checks/preflight/producers.ts';
import { KubeError } from '../../../src/kube/kube-error.ts';
import { objectId, refId } from '../../../src/objects/object.ts';
import { orderOperations } from '../../../src/plan/order/ordering.ts';
import { change, manifestPlan } from '../../plan/plans.ts';
import type { Loose } from '../../support/api.ts';
import { deployment, object, type WorkloadOptions } from '../../support/objects.ts';

const CLUSTER_SCOPED = /^(Namespace|Node|PersistentVolume|\w+Class|Cluster\w+|Validating\w+|Mutating\w+)$/;
const SERVED = [
  ...['Node', 'ResourceQuota', 'LimitRange', 'PersistentVolume'].map((kind) => ({ apiVersion: 'v1', kind })),
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({ apiVersion: 'apps/v1', kind })),
  { apiVersion: 'batch/v1', kind: 'CronJob' },
  ...SECRET_PRODUCERS,
];

function placed(one: Loose): Loose {
  return CLUSTER_SCOPED.test(one.kind) ? one : { ...one, metadata: { namespace: 'shop', ...one.metadata } };
}

/** A live workload has all its pods. */
function running(one: Loose): Loose {
  return placed(
    /^(Deployment|StatefulSet)$/.test(one.kind) ? { status: { replicas: one.spec.replicas ?? 1 }, ...one } : one,
  );
}

function written(action: string, after: Loose, live?: Loose): Loose {
  const body = placed(after);
  return change(action, body, { live: live && running(live), preview: body, write: { body }, dryRun: 'passed' });
}

export const create = (one: Loose) => written('create', one);
export const update = (before: Loose, after: Loose) => written('update', after, before);
export const keep = (one: Loose) => change('unchanged', running(one));
export const remove = (one: Loose) => change('delete', running(one));

export const web = (podSpec: object = {}, options: WorkloadOptions = {}) => deployment('web', { podSpec, ...options });
/** A pod spec with one container that has these fields. */
export const main = (fields: object) => ({ containers: [{ name: 'main', image: 'app:1', ...fields }] });
export const requesting = (requests: object, limits?: object) => main({ resources: { requests, limits } });

export function node(name: string, { labels = {}, taints = [], size }: Loose = {}): Loose {
  return object('v1', 'Node', name, { labels }, { spec: { taints }, status: { allocatable: size } });
}

export interface Scene {
  plan: Loose[];
  /** The changes of a second manifest, which follows the first. */
  later?: Loose[];
  live?: Loose[];
  /** The server's reason for refusing a Pod. */
  refusal?: string;
  /** Requests for these kinds fail in this way. */
  failures?: Record<string, KubeError['failure']>;
  served?: Loose[];
  mode?: string;
}

export async function runPreflight({
  plan,
  later,
  live = [],
  refusal,
  failures = {},
  served = [],
  mode = 'warn',
}: Scene) {
  const objects = [...live.map(running), ...[...plan, ...(later ?? [])].flatMap((one) => one.live ?? [])];
  const requests: string[] = [];
  const pods: Loose[] = [];
  /** How many requests had been sent when the first one was answered. */
  let sentAtOnce: number | undefined;
  const answer = async (verb: string, { kind }: Loose, result: () => Loose) => {
    requests.push(`${verb} ${kind}`);
    await new Promise(setImmediate);
    sentAtOnce ??= requests.length;
    if (failures[kind]) throw new KubeError(failures[kind], `Cannot ${verb} it`);
    return result();
  };
  const isIn = (scope: Loose) => (one: Loose) =>
    one.kind === scope.kind && (!scope.namespace || scope.namespace === one.metadata.namespace);
  const cluster = {
    withWarnings: () => cluster,
    get: (ref: Loose) => answer('get', ref, () => objects.find((one) => objectId(one) === refId(ref))),
    list: (scope: Loose) => answer('list', scope, () => objects.filter(isIn(scope))),
    create: (pod: Loose) =>
      answer('create', pod, () => {
        pods.push(pod);
        if (refusal) throw new KubeError('rejected', `Cannot create Pod shop/p: pods "p" is forbidden: ${refusal}`);
        return pod;
      }),
  };
  const manifests = [manifestPlan(plan), ...(later ? [manifestPlan(later, { name: 'later' })] : [])];
  const project = { preflight: mode, manifests: manifests.map(({ desired }) => desired.manifest) };
  const discovery = {
    resources: [...SERVED, ...served],
    resolve: () => ({ apiVersion: 'v1', kind: 'Secret', namespaced: true }),
  };
  const session: Loose = { cluster, discovery, project };
  const { graph } = orderOperations(manifests, { ...session, tests: [], wait: true });
  const { notes } = await preflight({ manifests, graph } as Loose, session, {});
  return { notes, messages: notes.map(({ message }) => message), requests, sentAtOnce, pods };
}
