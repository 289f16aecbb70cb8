// Whether a target that was green still is, when one of its followers comes to start.
import type { TargetStatus } from '../../../contract/fleet.ts';
import { type Fleet, readStatuses } from '../../engine/fleet.ts';

/** A verdict that is no older than this is not asked for again. */
const FRESH_MS = 5000;

/** Why `commit`, which was green on a target, must go no further. A later commit there is no reason, unless it is held. */
export function whyNoLongerGreen(
  { error, held, commits, unfinishedCommits, green }: TargetStatus,
  commit: string,
): string | undefined {
  if (error) return 'cannot be read any more';
  if (held.length > 0) return 'has been rolled back';
  const hasMovedOn = [...commits, ...unfinishedCommits].some((each) => each !== commit);
  return green || hasMovedOn ? undefined : 'is no longer green';
}

/** A follower may wait for hours, for a place or for another target's soak. */
export class Promotions {
  private readonly fleet: Fleet;
  private readonly verdicts = new Map<string, { at: number; objection: Promise<string | undefined> }>();

  constructor(fleet: Fleet) {
    this.fleet = fleet;
  }

  markGreen(name: string): void {
    this.verdicts.set(name, { at: Date.now(), objection: Promise.resolve(undefined) });
  }

  /** Why a target that follows `after` must not start, if there is a reason. */
  async objectionTo(after: string[]): Promise<string | undefined> {
    const isOld = (name: string): boolean => Date.now() - (this.verdicts.get(name)?.at ?? 0) > FRESH_MS;
    const jobs = this.fleet.jobs.filter(({ name }) => after.includes(name) && isOld(name));
    const statuses = readStatuses(this.fleet, jobs);
    for (const [index, { name, run }] of jobs.entries()) {
      const objection = statuses.then((all) => {
        const reason = all[index] && whyNoLongerGreen(all[index], run.commit);
        return reason && `${name} ${reason}`;
      });
      this.verdicts.set(name, { at: Date.now(), objection });
    }
    return (await Promise.all(after.map((name) => this.verdicts.get(name)?.objection))).find(Boolean);
  }
}
