// Watches a target until it has been healthy for long enough. It holds no lock, so that a rollback need not wait.
import { clamp } from 'es-toolkit';
import { formatDuration } from '../../base/duration.ts';
import { SOAK_BEGINS } from '../../contract/fleet.ts';
import { failedWith } from '../../kube/kube-error.ts';
import { pause } from '../../kube/waiting.ts';
import { describeRef } from '../../objects/object.ts';
import { openState } from '../../state/store.ts';
import type { Session } from '../session/session.ts';
import { deploymentStamp, type NotGreen, notGreen } from './green-record.ts';
import type { Observer } from './observer.ts';
import { advance, type Look, type SoakClock, type SoakRules } from './soak-clock.ts';

const LOOKS_PER_SOAK = 20;
const SHORTEST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 10_000;

export const OVERTAKEN = notGreen('overtaken', 'another apply, a rollback or a destroy has overtaken this run');

/** A soak as far as it has come. */
export interface Soak {
  rules: SoakRules;
  clock: SoakClock;
  last: Look;
}

function describeLook({ troubles, unread }: Look): string {
  const worst = ['failed', 'paused'].map((wanted) => troubles.find(({ state }) => state === wanted)).find(Boolean);
  const shown = worst ?? troubles[0];
  const more = troubles.length > 1 ? ` (and ${troubles.length - 1} more)` : '';
  return shown ? `${describeRef(shown.object)}: ${shown.reason}${more}` : (unread ?? '');
}

/** Undefined for a soak that has passed. */
export function failureOfSoak({ rules, clock, last }: Soak): NotGreen | undefined {
  if (clock.end === 'passed') return undefined;
  const what = describeLook(last);
  if (last.unread !== undefined) return notGreen('unfinished', `its health could not be read: ${what}`);
  if (clock.end === 'paused') return notGreen('paused', what);
  if (clock.end === 'unsteady') return notGreen('unhealthy', `it lost its health ${clock.lapses} times: ${what}`);
  const waited = clock.end === 'timed-out' && rules.timeoutMs > 0;
  return notGreen('unhealthy', waited ? `unhealthy for ${formatDuration(rules.timeoutMs)}: ${what}` : what);
}

async function nextLook(session: Session, observer: Observer, stamp: string, soak: Soak): Promise<Look | 'overtaken'> {
  const at = performance.now();
  const mayEnd = at - (soak.clock.healthySince ?? at) >= soak.rules.soakMs;
  try {
    const troubles = await observer.look({ whole: mayEnd });
    // State is read second. A run records its start before it writes, so its rollout is never taken for our failure.
    const store = await openState(session.cluster, session.project.stateNamespace);
    return deploymentStamp({ ...session, store }) === stamp ? { at, troubles } : 'overtaken';
  } catch (thrown) {
    if (!failedWith(thrown, 'unreachable', 'webhook-down')) throw thrown;
    return { at, troubles: [], unread: thrown.message };
  }
}

/** `stamp` is that of the deployment that soaks. Throws if the run is cancelled. */
export async function finishSoak(
  session: Session,
  observer: Observer,
  stamp: string,
  begun: Soak,
): Promise<Soak | 'overtaken'> {
  const { log, signal } = session.runContext;
  const { rules } = begun;
  const duration = formatDuration(rules.soakMs);
  const key = rules.soakMs > 0 ? 'the soak' : 'health';
  if (rules.soakMs > 0) log.info(`${SOAK_BEGINS}${duration}; the lock is released`);
  try {
    let soak = begun;
    while (!soak.clock.end) {
      const { healthySince, troubledSince, lapses } = soak.clock;
      log.waiting(key, describeLook(soak.last) || `healthy, and must stay so for ${duration}`);
      const left =
        healthySince === undefined || troubledSince ? Infinity : healthySince + rules.soakMs - performance.now();
      await pause(clamp(left, 0, clamp(rules.soakMs / LOOKS_PER_SOAK, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS)), signal);
      const last = await nextLook(session, observer, stamp, soak);
      if (last === 'overtaken') return last;
      soak = { rules, clock: advance(soak.clock, last, rules), last };
      if (soak.clock.lapses > lapses && !soak.clock.end) log.warn(`The soak starts again: ${describeLook(last)}`);
    }
    return soak;
  } finally {
    log.waiting(key, undefined);
  }
}
