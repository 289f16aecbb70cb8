import { randomUUID } from 'node:crypto';
import { formatDuration } from '../base/duration.ts';
import { messageOf, TazunaError } from '../base/errors.ts';
import { type JsonMap, numberAt, stringAt } from '../base/json.ts';
import type { Log } from '../base/log.ts';
import { traced } from '../base/tracing.ts';
import type { Cluster } from '../kube/cluster.ts';
import { failedWith, ignoring } from '../kube/kube-error.ts';
import { pause } from '../kube/waiting.ts';
import { describeRef, type KubeObject, namespaceRef, type ObjectRef } from '../objects/object.ts';
import { AS_TAZUNA } from './format.ts';
import { diedOnThisMachine, leaveMarker, removeMarker } from './lock-marker.ts';

interface Lock {
  /** Whether another run held it first. */
  waited: boolean;
  /** Whether this run has just created both the namespace and the Lease, so that no run has stored anything there. */
  isNew: boolean;
  /** Aborts, with a `TazunaError`, before anyone else may take the lock. The run must then stop writing. */
  lost: AbortSignal;
  /** Works after a cancellation, takes two seconds at most, and never throws. */
  release(): Promise<void>;
}

interface LockOptions {
  /** Describes this run to others that wait for the lock. */
  holder: string;
  timeoutMs: number;
  log: Log;
  signal: AbortSignal;
  /** What `peekAtLock` gave, which saves the first read. */
  peeked?: Promise<FreeLease | undefined>;
}

/** A Lease that nobody held when it was read, or its absence. */
export interface FreeLease {
  lease: KubeObject | undefined;
  /** Whether its namespace was absent too. */
  lacksNamespace: boolean;
}

/** The moment of taking the lock. */
interface Turn extends Pick<Lock, 'waited' | 'isNew'> {
  /** No later than the write that took the Lease. */
  takenAt: number;
}

/** A run that wants or holds the Lease, as in client-go's leader election. */
interface Candidate {
  cluster: Cluster;
  ref: ObjectRef & { namespace: string };
  id: string;
  identity: string;
  log: Log;
}

const LEASE_SECONDS = 20;
/** Stop writing after this long without a renewal. The rest of the Lease is for writes that are still in flight. */
const GIVE_UP_MS = 15_000;
const RENEW_MS = 2000;
const POLL_MS = 500;
const RELEASE_MS = 2000;
const IDENTITY = /^(.*) \[([0-9a-f-]{36})\]$/s;

function leaseRef(namespace: string): Candidate['ref'] {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace, name: 'tazuna-lock' };
}

/**
 * Reads the Lease while the run is busy with something else. Undefined if it is held or cannot be read. The answer may
 * be old when it is used, since taking the Lease then conflicts. `isProvided`: other code creates the namespace.
 */
export function peekAtLock(cluster: Cluster, namespace: string, isProvided: boolean): Promise<FreeLease | undefined> {
  const peek = async (): Promise<FreeLease | undefined> => {
    const lease = await cluster.get(leaseRef(namespace));
    if (stringAt(lease, 'spec', 'holderIdentity')) return undefined;
    if (lease || isProvided) return { lease, lacksNamespace: false };
    return { lease, lacksNamespace: !(await cluster.get(namespaceRef(namespace)).catch(() => 'unknown')) };
  };
  return peek().catch(() => undefined);
}

/** Takes the Lease that serialises the writers of a state namespace, creating the namespace if it is missing. */
export async function acquireLock(cluster: Cluster, namespace: string, options: LockOptions): Promise<Lock> {
  const id = randomUUID();
  const candidate: Candidate = {
    cluster: cluster.withSignal(options.signal, { urgent: true }),
    ref: leaseRef(namespace),
    id,
    identity: `${options.holder} [${id}]`,
    log: options.log,
  };
  await leaveMarker(id);
  try {
    return keepRenewing(candidate, await traced({ name: 'Wait.Lock' }, () => waitForTurn(candidate, options)));
  } catch (thrown) {
    // A write that was cancelled may still have taken the Lease.
    if (options.signal.aborted) await releaseLease(candidate).catch(() => undefined);
    await removeMarker(id);
    throw thrown;
  } finally {
    options.log.waiting('lock', undefined);
  }
}

/** What a waiting run knows of the Lease. */
interface Observation {
  identity: string;
  renewTime: string;
  /** When this run first saw that holder and renewal. */
  since: number;
  expired: boolean;
}

/** Clocks may disagree, so a Lease expires only when this run has seen it go unrenewed for its duration. */
export function observeLease(lease: KubeObject | undefined, last: Observation | undefined, now: number): Observation {
  const identity = stringAt(lease, 'spec', 'holderIdentity') ?? '';
  const renewTime = stringAt(lease, 'spec', 'renewTime') ?? '';
  const since = identity === last?.identity && renewTime === last.renewTime ? last.since : now;
  const seconds = numberAt(lease, 'spec', 'leaseDurationSeconds') ?? LEASE_SECONDS;
  return { identity, renewTime, since, expired: now - since >= seconds * 1000 };
}

/** Takes the Lease if it is free, or if its holder has stopped. `conflict`: it changed, and must be read again. */
async function tryToTake(
  candidate: Candidate,
  lease: KubeObject | undefined,
  { identity, expired }: Observation,
): Promise<'taken' | 'held' | 'conflict'> {
  const [, holder = identity, holderId] = IDENTITY.exec(identity) ?? [];
  const isFree = !identity || identity === candidate.identity;
  const died = holderId !== undefined && (await diedOnThisMachine(holderId));
  if (!isFree && !expired && !died) return 'held';
  if (!(await take(candidate, lease))) return 'conflict';
  if (!isFree) candidate.log.warn(`Took over the lock from ${holder}, which has stopped.`);
  if (died) await removeMarker(holderId);
  return 'taken';
}

function describeHolder(lease: KubeObject | undefined, identity: string): string {
  const since = stringAt(lease, 'spec', 'acquireTime')?.replace(/\.\d+Z$/, 'Z');
  return `held by ${identity.replace(IDENTITY, '$1')}${since ? ` since ${since}` : ''}`;
}

async function waitForTurn(candidate: Candidate, { timeoutMs, signal, log, peeked }: LockOptions): Promise<Turn> {
  const deadline = performance.now() + timeoutMs;
  let seen: Observation | undefined;
  let waited = false;
  let free = await peeked;
  const madeNamespace = free?.lacksNamespace === true && (await tryToCreateNamespace(candidate));
  for (; ; free = undefined) {
    const lease = free ? free.lease : await candidate.cluster.get(candidate.ref);
    const now = performance.now();
    const lastIdentity = seen?.identity;
    seen = observeLease(lease, seen, now);
    const result = await tryToTake(candidate, lease, seen);
    if (result === 'taken') return { takenAt: now, waited, isNew: madeNamespace && free !== undefined };
    if (result === 'conflict') continue;
    waited = true;
    const held = describeHolder(lease, seen.identity);
    if (now >= deadline) {
      throw new TazunaError('locked', `The lock (${describeRef(candidate.ref)}) is ${held}.`, {
        remedy: `Run again when that run has finished. If it was killed, a run that waits ${LEASE_SECONDS}s takes over.`,
      });
    }
    if (seen.identity !== lastIdentity)
      log.info(`Waiting up to ${formatDuration(deadline - now)} for the lock, ${held}.`);
    log.waiting('lock', `the lock, ${held}`);
    await pause(Math.min(POLL_MS, deadline - now), signal);
  }
}

/** False when the Lease should be read again. */
async function take({ cluster, ref, identity }: Candidate, lease: KubeObject | undefined): Promise<boolean> {
  const { apiVersion, kind, namespace, name } = ref;
  const now = microTime();
  const spec = { holderIdentity: identity, leaseDurationSeconds: LEASE_SECONDS, acquireTime: now, renewTime: now };
  const create = (): Promise<KubeObject> =>
    cluster.create({ apiVersion, kind, metadata: { namespace, name }, spec }, AS_TAZUNA);
  try {
    if (lease) await cluster.replace({ ...lease, spec }, AS_TAZUNA);
    else if (!(await create().catch(ignoring('not-found')))) await createNamespace(cluster, namespace).then(create);
    return true;
  } catch (thrown) {
    if (!failedWith(thrown, 'conflict', 'not-found')) throw thrown;
    return false;
  }
}

function namespaceNamed(name: string): KubeObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
}

/** A refusal is left to `take`, since someone may have created the namespace after it was read. */
async function tryToCreateNamespace({ cluster, ref }: Candidate): Promise<boolean> {
  const creating = cluster.create(namespaceNamed(ref.namespace), AS_TAZUNA);
  return (await creating.catch(ignoring('conflict', 'forbidden'))) !== undefined;
}

async function createNamespace(cluster: Cluster, name: string): Promise<void> {
  try {
    await cluster.create(namespaceNamed(name), AS_TAZUNA);
  } catch (thrown) {
    if (failedWith(thrown, 'conflict')) return;
    if (!failedWith(thrown, 'forbidden')) throw thrown;
    throw new TazunaError('cluster', `The state namespace "${name}" is missing, and this identity may not create it.`, {
      remedy: 'Have it created, or set spec.stateNamespace to a namespace that exists.',
      cause: thrown,
    });
  }
}

interface FailedRenewals {
  count: number;
  error?: unknown;
}

function lostError(lease: ObjectRef, why: string): TazunaError {
  const remedy = 'Run again to finish what this run began.';
  return new TazunaError('locked', `Lost the lock (${describeRef(lease)}): ${why}`, { remedy });
}

/** Says why the lock ran out: the cluster refused the renewals, it did not answer them, or this process sent none. */
export function unrenewedError(lease: ObjectRef, { count, error }: FailedRenewals): TazunaError {
  const fault = `could not be renewed for ${formatDuration(GIVE_UP_MS)}`;
  const detail = error === undefined ? '' : ` ${messageOf(error)}`;
  if (error !== undefined && !failedWith(error, 'unreachable')) return lostError(lease, `it ${fault}.${detail}`);
  // One renewal may have begun just as a suspended process woke up.
  if (count <= 1) return lostError(lease, `it ${fault}, because this process was suspended or had no CPU time.`);
  const message = `Lost contact with the cluster, so the lock (${describeRef(lease)}) ${fault} and the run stopped.`;
  const remedy = 'Check that the cluster is up and can be reached. Then run again to finish what this run began.';
  return new TazunaError('locked', message + detail, { remedy });
}

function keepRenewing(candidate: Candidate, { takenAt, ...turn }: Turn): Lock {
  const lost = new AbortController();
  const ended = new AbortController();
  const cluster = candidate.cluster.withSignal(ended.signal, { urgent: true });
  let renewedAt = takenAt;
  let expiry: NodeJS.Timeout | undefined;
  /** The renewals that began since the last one that succeeded, and the latest error among them. */
  let failing: FailedRenewals = { count: 0 };

  const end = (): void => {
    ended.abort();
    clearInterval(renewals);
    clearTimeout(expiry);
  };
  const lose = (error: TazunaError): void => {
    if (ended.signal.aborted) return;
    end();
    lost.abort(error);
  };
  const extendFrom = (time: number): void => {
    renewedAt = Math.max(renewedAt, time);
    failing = { count: 0 };
    clearTimeout(expiry);
    const giveUp = (): void => lose(unrenewedError(candidate.ref, failing));
    expiry = setTimeout(giveUp, Math.max(0, renewedAt + GIVE_UP_MS - performance.now())).unref();
  };
  const renew = async (): Promise<void> => {
    const startedAt = performance.now();
    failing.count++;
    const renewal = { op: 'add', path: '/spec/renewTime', value: microTime() };
    if (await changeIfOurs({ ...candidate, cluster }, renewal)) extendFrom(startedAt);
    else lose(lostError(candidate.ref, 'it was taken or deleted by someone else.'));
  };
  // Renewals overlap, so that one that hangs does not hold up the next.
  const renewals = setInterval(() => {
    renew().catch((thrown: unknown) => {
      failing.error = thrown;
      candidate.log.debug(`Could not renew the lock: ${messageOf(thrown)}`);
    });
  }, RENEW_MS).unref();
  extendFrom(takenAt);

  return {
    ...turn,
    lost: lost.signal,
    async release(): Promise<void> {
      end();
      await releaseLease(candidate).then(
        () => removeMarker(candidate.id),
        () => candidate.log.warn(`Could not release the lock. It expires in ${LEASE_SECONDS}s.`),
      );
    },
  };
}

async function releaseLease(candidate: Candidate): Promise<void> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), RELEASE_MS);
  const cluster = candidate.cluster.withSignal(deadline.signal, { urgent: true });
  const removal = { op: 'remove', path: '/spec/holderIdentity' };
  await changeIfOurs({ ...candidate, cluster }, removal).finally(() => clearTimeout(timer));
}

/** Applies one JSON Patch operation. False when the Lease is no longer ours. */
async function changeIfOurs({ cluster, ref, identity }: Candidate, operation: JsonMap): Promise<boolean> {
  const patch = [{ op: 'test', path: '/spec/holderIdentity', value: identity }, operation];
  try {
    await cluster.patch(ref, 'json', patch, AS_TAZUNA);
    return true;
  } catch (thrown) {
    if (!failedWith(thrown, 'rejected', 'not-found')) throw thrown;
    if (stringAt(await cluster.get(ref), 'spec', 'holderIdentity') === identity) throw thrown;
    return false;
  }
}

function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
