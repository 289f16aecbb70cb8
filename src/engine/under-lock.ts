import type { Provenance } from '../apply/recorder.ts';
import { acquireLock, type FreeLease } from '../state/lock.ts';
import { readState } from '../state/state.ts';
import { lockHolderOf } from './provenance.ts';
import { refuseForeignState, type Session } from './session/session.ts';

const DEFAULT_LOCK_WAIT_MS = 30 * 60_000;

/** A session whose state was read under the lock. */
export interface Locked {
  session: Session;
  lockLost: AbortSignal;
}

interface UnderLockOptions {
  timeoutMs?: number;
  peeked?: Promise<FreeLease | undefined>;
  /**
   * Called while the state is read again, if the lock was free at once and the state is therefore likely unchanged.
   * Its session has the state from before the lock, so it must not write.
   */
  whileReading?(session: Session): void;
}

/** Losing the lock ends every request of the returned session. */
function untilLost(session: Session, lockLost: AbortSignal): Session {
  const signal = AbortSignal.any([session.runContext.signal, lockLost]);
  const cluster = session.cluster.withSignal(signal);
  return {
    ...session,
    cluster,
    renderer: undefined,
    store: session.store.withCluster(cluster),
    runContext: { ...session.runContext, signal },
  };
}

async function withFreshState(before: Session): Promise<{ session: Session; stateChanged: boolean }> {
  const { cluster, project, store } = before;
  const session = { ...before, ...(await readState(cluster, project.stateNamespace)) };
  if (session.store.stamp === store.stamp) return { session, stateChanged: false };
  refuseForeignState(session);
  return { session: { ...session, discovery: await cluster.discovery(true) }, stateChanged: true };
}

/** `stateChanged` says whether the state differs from what `unlocked` read. */
export async function underLock<T>(
  unlocked: Session,
  provenance: Provenance,
  { timeoutMs = DEFAULT_LOCK_WAIT_MS, peeked, whileReading }: UnderLockOptions,
  work: (locked: Locked & { stateChanged: boolean }) => Promise<T>,
): Promise<T> {
  const { log, signal } = unlocked.runContext;
  const holder = lockHolderOf(provenance);
  const lock = await acquireLock(unlocked.cluster, unlocked.project.stateNamespace, {
    holder,
    timeoutMs,
    log,
    signal,
    peeked,
  });
  try {
    const locked = untilLost(unlocked, lock.lost);
    // A new namespace is empty, so a session that found nothing has its state already.
    const isCurrent = lock.isNew && locked.store.isEmpty && locked.tazuna.size === 0;
    const reading = isCurrent ? { session: locked, stateChanged: false } : withFreshState(locked);
    if (!lock.waited) whileReading?.(locked);
    return await work({ ...(await reading), lockLost: lock.lost });
  } finally {
    await lock.release();
  }
}
