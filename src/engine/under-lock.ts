import type { Provenance } from '../apply/recorder.ts';
import { acquireLock } from '../state/lock.ts';
import { lockHolderOf } from './provenance.ts';
import { reopenSession, type Session } from './session/session.ts';

const DEFAULT_LOCK_WAIT_MS = 30 * 60_000;

/** A session whose state was read under the lock. */
export interface Locked {
  session: Session;
  lockLost: AbortSignal;
}

/** `stateChanged` says whether the state differs from what `unlocked` read. */
export async function underLock<T>(
  unlocked: Session,
  provenance: Provenance,
  { timeoutMs = DEFAULT_LOCK_WAIT_MS }: { timeoutMs?: number },
  work: (locked: Locked & { stateChanged: boolean }) => Promise<T>,
): Promise<T> {
  const { log, signal } = unlocked.runContext;
  const holder = lockHolderOf(provenance);
  const lock = await acquireLock(unlocked.cluster, unlocked.project.stateNamespace, { holder, timeoutMs, log, signal });
  try {
    return await work({ ...(await reopenSession(unlocked, lock.lost)), lockLost: lock.lost });
  } finally {
    await lock.release();
  }
}
