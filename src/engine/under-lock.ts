import type { Provenance } from '../apply/recorder.ts';
import { acquireLock, type FreeLease } from '../state/lock.ts';
import { lockHolderOf } from './provenance.ts';
import { reopenSession, type Session } from './session/session.ts';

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
    store: session.store.withCluster(cluster),
    runContext: { ...session.runContext, signal },
  };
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
    const reopening = reopenSession(unlocked, lock.lost);
    if (!lock.waited) whileReading?.(untilLost(unlocked, lock.lost));
    return await work({ ...(await reopening), lockLost: lock.lost });
  } finally {
    await lock.release();
  }
}
