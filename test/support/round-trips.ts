// Counts the round trips that a run needs one after another. The count does not depend on the machine's speed: every
// request is held until the engine can do nothing more, and then all that are held are answered together.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import type { Loose } from './api.ts';
import { eventually } from './eventually.ts';
import type { ProxiedRequest } from './fault-proxy.ts';
import type { Outcome } from './program.ts';
import type { Sandbox } from './sandbox.ts';

const POLL_MS = 5;
/** Enough turns of the event loop for a request or an answer to cross the proxy. */
const IDLE_POLLS = 8;

/** Whether no thread of the process wants a core, and it has no child. Reads /proc, so it needs Linux. */
function isIdle(pid: number | undefined): boolean {
  const [, idle] = attempt(() =>
    readdirSync(`/proc/${pid}/task`).every((thread) => {
      const read = (file: string) => readFileSync(`/proc/${pid}/task/${thread}/${file}`, 'utf8');
      return /\) S /.test(read('stat')) && read('children') === '';
    }),
  );
  return idle ?? false;
}

/** The lock is renewed by the clock, and nothing waits for that. */
function isRenewal({ method, path, body }: ProxiedRequest): boolean {
  return method === 'PATCH' && path.includes('/leases/') && body.includes('renewTime');
}

/** Lets the controller finish with a Deployment, since a wait needs other requests while it has not. */
async function untilRolledOut(sandbox: Sandbox, { write, path }: ProxiedRequest): Promise<void> {
  if (!write || !path.includes('/deployments/')) return;
  await eventually(`the rollout of ${path}`, async () => {
    const { metadata, status } = await sandbox.api.request('GET', path);
    const isComplete = status.conditions?.some(({ reason }: Loose) => reason === 'NewReplicaSetAvailable');
    return isComplete && status.observedGeneration === metadata.generation;
  });
}

export interface CountedRun extends Outcome {
  /** The requests of each round trip. Those that open the connection are not among them. */
  roundTrips: ProxiedRequest[][];
  connections: number;
}

export async function countRoundTrips(sandbox: Sandbox, args: string[]): Promise<CountedRun> {
  readFileSync(`/proc/self/task/${process.pid}/children`);
  const proxy = await sandbox.faultProxy();
  const held = new Map<ProxiedRequest, () => void>();
  proxy.add({
    match: (request) => !isRenewal(request),
    run: (request) => new Promise<void>((release) => held.set(request, release)),
  });
  const { child, done } = sandbox.spawn(args, { env: { KUBECONFIG: proxy.kubeconfig } });
  const roundTrips: ProxiedRequest[][] = [];
  for (let idlePolls = 0; child.exitCode === null && child.signalCode === null; await sleep(POLL_MS)) {
    idlePolls = held.size > 0 && isIdle(child.pid) ? idlePolls + 1 : 0;
    if (idlePolls < IDLE_POLLS) continue;
    const requests = [...held.keys()];
    roundTrips.push(requests);
    for (const release of held.values()) release();
    held.clear();
    while (!requests.every(({ answered }) => answered)) await sleep(POLL_MS);
    await Promise.all(requests.map((request) => untilRolledOut(sandbox, request)));
    idlePolls = 0;
  }
  return Object.assign(await done, { roundTrips, connections: proxy.connections() });
}

/** One line for each round trip, to show where they go. */
export function describeRoundTrips(roundTrips: ProxiedRequest[][]): string {
  const nameOf = ({ method, path, query, watch }: ProxiedRequest) =>
    `${watch ? 'WATCH' : method} ${path.replace(/^.*\/namespaces\/[^/]+\//, '')}${query.has('dryRun') ? ' (dry run)' : ''}`;
  return roundTrips
    .map((requests, index) => {
      const names = [...new Set(requests.map(nameOf))];
      return `${index + 1}. ${requests.length}: ${names.slice(0, 6).join(', ')}${names.length > 6 ? ', ...' : ''}`;
    })
    .join('\n');
}
