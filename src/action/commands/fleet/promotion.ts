// Whether the targets before one still let it start, when its turn comes. That may be hours after they were green.
import type { TargetStatus } from '../../../contract/fleet.ts';
import { type Fleet, readStatuses } from '../../engine/fleet.ts';
import type { FleetJob } from '../../engine/job.ts';

/** An answer that is no older than this is not asked for again. */
const FRESH_MS = 5000;

/** What a rollout knows of a target that comes before the one that is to start. */
interface Earlier {
  /** When this rollout found it green. Absent if a filter left it out. */
  greenAt?: number;
  /** Whether the one that is to start waits for it directly. Only then must it still be healthy. */
  isDirect: boolean;
}

/** Why `commit` must go no further. A later commit on the target is no reason, unless a rollback came between. */
export function whyNoLongerGreen(
  { error, held, manifests, commits, unfinishedCommits, green }: TargetStatus,
  commit: string,
  { greenAt = Number.POSITIVE_INFINITY, isDirect }: Earlier,
): string | undefined {
  if (error) return 'cannot be read';
  // A later commit ends the hold, so the hold alone does not show every rollback.
  const hadRollback = manifests.some(({ lastRollbackAt }) => lastRollbackAt && Date.parse(lastRollbackAt) >= greenAt);
  if (held.length > 0 || hadRollback) return 'has been rolled back';
  const hasMovedOn = [...commits, ...unfinishedCommits].some((each) => each !== commit);
  return !isDirect || green || hasMovedOn ? undefined : 'is no longer green';
}

export class Promotions {
  private readonly fleet: Fleet;
  private readonly greenAt = new Map<string, number>();
  /** `status` is absent while the last answer is the target's own apply. */
  private readonly answers = new Map<string, { at: number; status?: Promise<TargetStatus | undefined> }>();

  constructor(fleet: Fleet) {
    this.fleet = fleet;
  }

  markGreen(name: string): void {
    this.greenAt.set(name, Date.now());
    this.answers.set(name, { at: Date.now() });
  }

  /** Why the target must not start, if there is a reason. */
  async objectionTo({ earlier, after, run }: FleetJob): Promise<string | undefined> {
    const outdated = earlier.filter(({ name }) => Date.now() - (this.answers.get(name)?.at ?? 0) > FRESH_MS);
    const statuses = readStatuses(this.fleet, outdated);
    for (const [index, { name }] of outdated.entries())
      this.answers.set(name, { at: Date.now(), status: statuses.then((all) => all[index]) });
    const objections = earlier.map(async ({ name }) => {
      const status = await this.answers.get(name)?.status;
      const known = { greenAt: this.greenAt.get(name), isDirect: after.includes(name) };
      const reason = status && whyNoLongerGreen(status, run.commit, known);
      return reason && `${name} ${reason}`;
    });
    return (await Promise.all(objections)).find(Boolean);
  }
}
