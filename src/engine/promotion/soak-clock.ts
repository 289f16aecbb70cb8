// Decides, from one look at a target after another, when its soak has passed or failed.
import type { HealthNotice } from '../../contract/documents.ts';

export interface Trouble extends HealthNotice {
  /** `scaling` is `waiting` for a workload whose replica count changed since it was last ready. */
  state: 'failed' | 'paused' | 'waiting' | 'scaling';
}

export interface Look {
  /** On a clock that only goes forward. */
  at: number;
  troubles: Trouble[];
  /** Why the cluster could not be read. */
  unread?: string;
}

export interface SoakRules {
  soakMs: number;
  /** The longest that the target may take to become healthy, at first or after a lapse. */
  timeoutMs: number;
}

export interface SoakClock {
  /** The start of the unbroken healthy time. */
  healthySince?: number;
  troubledSince?: number;
  /** How often healthy time was broken. */
  lapses: number;
  end?: 'passed' | 'failed' | 'paused' | 'timed-out' | 'unsteady';
}

/** A pod that is moved to another node is no fault of the release, so a lapse only starts the soak again. */
export const ALLOWED_LAPSES = 2;

export function advance(clock: SoakClock, { at, troubles, unread }: Look, { soakMs, timeoutMs }: SoakRules): SoakClock {
  const has = (wanted: Trouble['state']): boolean => troubles.some(({ state }) => state === wanted);
  if (has('failed')) return { ...clock, end: 'failed' };
  if (has('paused')) return { ...clock, end: 'paused' };
  if (troubles.length === 0 && unread === undefined) {
    const { healthySince = at, lapses } = clock;
    return { healthySince, lapses, ...(at - healthySince >= soakMs && { end: 'passed' }) };
  }
  const isBroken = has('waiting') || unread !== undefined;
  const { troubledSince = at, healthySince } = clock;
  const lapses = clock.lapses + (isBroken && healthySince !== undefined ? 1 : 0);
  const next = { healthySince: isBroken ? undefined : healthySince, troubledSince, lapses };
  if (lapses > ALLOWED_LAPSES) return { ...next, end: 'unsteady' };
  return at - troubledSince >= timeoutMs ? { ...next, end: 'timed-out' } : next;
}
