// Whether a target that is not green fails its run, and what is then rolled back.
import { TazunaError } from '../../base/errors.ts';
import type { Stage } from '../../config/project.ts';
import { isFollowed } from '../../contract/environments.ts';
import type { NotGreenCause } from '../../contract/fleet.ts';
import type { NotGreen } from './green-record.ts';
import type { Soak } from './soak.ts';

/** What depends on a target being green. */
export interface Stakes {
  soaks: boolean;
  followed: boolean;
}

export function stakesOf({ soakMs, graph }: Stage, environment = ''): Stakes {
  return { soaks: soakMs > 0, followed: isFollowed(graph, environment) };
}

/** A cause without a row is the caller's own choice, such as a filter, and fails nothing. */
const FAILURES: Partial<Record<NotGreenCause, { when: (keyof Stakes)[]; remedy: string }>> = {
  held: { when: ['followed'], remedy: 'Correct or revert its source. The environments that follow wait for that.' },
  paused: { when: ['followed'], remedy: 'Resume it, and run this again.' },
  unhealthy: { when: ['followed', 'soaks'], remedy: 'Correct the cause or roll back. A rerun judges its health anew.' },
  overtaken: { when: ['followed', 'soaks'], remedy: 'See the outcome of that run.' },
  unfinished: { when: ['followed', 'soaks'], remedy: 'Correct the cause, and run this again.' },
};

export function errorFor({ cause, reason }: NotGreen, stakes: Stakes, environment = ''): TazunaError | undefined {
  const failure = FAILURES[cause];
  if (!failure?.when.some((stake) => stakes[stake])) return undefined;
  return new TazunaError('not-green', `${environment} is not green: ${reason}`, { remedy: failure.remedy });
}

/**
 * Whether a failed soak counts against the manifests that the run changed. One manifest can break another's pods, so it
 * counts against all of them, unless only other manifests are in trouble, and have been since the first look.
 */
export function blamesChanges({ rules, clock, last }: Soak, changed: string[]): boolean {
  const wasHealthy = clock.healthySince !== undefined || clock.lapses > 0;
  return rules.soakMs > 0 && (wasHealthy || last.troubles.some(({ manifest }) => changed.includes(manifest)));
}
