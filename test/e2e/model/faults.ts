// Injects a job's fault at a target's proxy, and reads from the proxy when the target was written and watched.
import type { Api } from '../../support/api.ts';
import type { ProxiedRequest, Rule } from '../../support/fault-proxy.ts';

/** What goes wrong in a job. All but the first two are for fleets. */
export type Fault =
  /** The job is killed at a write, or the server refuses every write of one object. `after` of them go through first. */
  | { kind: 'kill' | 'forbid'; after: number }
  /** The job is killed while the target soaks, or when its turn comes after another target's. */
  | { kind: 'kill'; when: 'soaking' | 'between waves' }
  /** A container restarts during the soak, or the target answers nothing. */
  | { kind: 'crash' | 'unreachable' };

interface Scene {
  api: Api;
  namespace: string;
  /** The job's requests so far: to this target, and to those that it follows. */
  requests: ProxiedRequest[];
  earlier: ProxiedRequest[][];
  kill(): void;
  /** A crash adds the pods in which it has restarted a container. A target may have none. */
  restarted: string[];
}

/** What a job did to a target, in the times of `Date.now()`. */
export interface Traffic {
  firstWrite?: number;
  lastWrite?: number;
  /** For how long it watched the pods after it had deployed. */
  watchedMs: number;
}

export const isWrite = ({ write, path }: ProxiedRequest) => write && !path.endsWith('reviews');
const isLockWrite = ({ write, path }: ProxiedRequest) => write && path.includes('/leases');
const isRelease = (request?: ProxiedRequest) =>
  Boolean(request && isLockWrite(request) && /"remove"/.test(request.body));
const listsPods = ({ path, watch, query }: ProxiedRequest) =>
  path.endsWith('/pods') && !watch && !query.has('labelSelector');

/** A soak takes its first look under the apply's lock, and the others after it. */
export function trafficOf(requests: ProxiedRequest[]): Traffic {
  const writes = requests.filter(isWrite);
  const released = requests.findIndex(isRelease);
  const first = requests.slice(0, Math.max(released, 0)).findLast(listsPods);
  const last = requests.findLast(listsPods);
  return { firstWrite: writes[0]?.at, lastWrite: writes.at(-1)?.at, watchedMs: first && last ? last.at - first.at : 0 };
}

async function restartContainers({ api, namespace, restarted }: Scene): Promise<void> {
  const lastState = { terminated: { exitCode: 1, reason: 'Error', finishedAt: new Date().toISOString() } };
  for (const pod of await api.list({ apiVersion: 'v1', kind: 'Pod', namespace }, { labelSelector: 'app=app-web' })) {
    const containerStatuses = (pod.status.containerStatuses ?? []).map((status) => ({
      ...status,
      lastState,
      restartCount: status.restartCount + 1,
    }));
    if (pod.metadata.deletionTimestamp || containerStatuses.length === 0) continue;
    restarted.push(pod.metadata.name);
    await api.patchStatus(pod, { containerStatuses });
  }
}

function forbidRule(after: number, namespace: string): Rule {
  const written = new Set<string>();
  const match = ({ write, path }) => {
    if (write && new RegExp(`/namespaces/${namespace}/\\w+/(?!sh\\.helm)`).test(path)) written.add(path);
    return write && [...written][after] === path;
  };
  return { match, fault: { status: 403 } };
}

export function ruleOf(fault: Fault, scene: Scene): Rule {
  const { requests, earlier, kill } = scene;
  const isSoaking = (request: ProxiedRequest) => listsPods(request) && isRelease(requests.findLast(isLockWrite));
  if ('when' in fault) {
    // The step also reads a skipped target, at its end. Only a turn begins with a dry run or the lock.
    const isItsTurn = ({ method, path }: ProxiedRequest) =>
      method !== 'GET' &&
      !path.endsWith('reviews') &&
      earlier.length > 0 &&
      earlier.every((each) => each.some(isRelease));
    return { match: fault.when === 'soaking' ? isSoaking : isItsTurn, run: kill, fault: 'reset' };
  }
  if (!('after' in fault)) {
    const crash = { match: isSoaking, times: 1, run: () => restartContainers(scene) };
    return fault.kind === 'crash' ? crash : { fault: 'reset' };
  }
  if (fault.kind === 'forbid') return forbidRule(fault.after, scene.namespace);
  return {
    match: (request) => isWrite(request) && !isLockWrite(request),
    skip: fault.after,
    run: kill,
    fault: 'reset',
  };
}

export function describeFault(fault: Fault): string {
  if ('after' in fault) return `${fault.kind} after ${fault.after}`;
  return 'when' in fault ? `kill when ${fault.when}` : fault.kind;
}
