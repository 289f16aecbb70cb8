/** Times are milliseconds since 1970. */
export interface Freeze {
  name: string;
  /** Changes whenever the freeze does. */
  hash: string;
  /** The end of the window that `time` is in, if it is in one. A window includes its start, and not its end. */
  endOfWindowAt(time: number): number | undefined;
  /** As a clock in the freeze's time zone shows it. */
  describeTime(time: number): string;
}

export interface FrozenPeriod {
  /** The freezes that follow each other without a gap, from now on. */
  names: string[];
  end: string;
  /** The search for the end stopped at `end`, which is still frozen. */
  goesOn: boolean;
}

/** Windows can adjoin for ever, as with an hourly schedule that lasts an hour. */
const MOST_WINDOWS = 400;

/** Undefined unless `now` is frozen. The period ends at the first moment that no freeze covers. */
export function frozenPeriodAt(freezes: Freeze[], now: number): FrozenPeriod | undefined {
  const names = new Set<string>();
  let latest: { freeze: Freeze; end: number } | undefined;
  let goesOn = true;
  for (let count = 0; goesOn && count < MOST_WINDOWS; count++) {
    const time = latest?.end ?? now;
    const windows = freezes.flatMap((freeze) => {
      const end = freeze.endOfWindowAt(time);
      return end === undefined ? [] : { freeze, end };
    });
    for (const { freeze } of windows) names.add(freeze.name);
    latest = windows.toSorted((a, b) => b.end - a.end)[0] ?? latest;
    goesOn = windows.length > 0;
  }
  return latest && { names: [...names], end: latest.freeze.describeTime(latest.end), goesOn };
}
