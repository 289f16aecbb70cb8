// The windows of a freeze that repeats. The cron expression is matched against wall-clock times, written as if they were
// UTC, and each match is then placed in the time zone. So no start is lost or moved by a clock change nearby.
import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { DateTime, type Zone } from 'luxon';
import { messageOf } from '../../base/errors.ts';
import { invalid, type Length } from './times.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const REMEDY = 'Write minute, hour, day of month, month and day of week, such as "0 17 * * 5" for Fridays at 17:00.';

export function readSchedule(written: string): CronExpression {
  const text = written.trim();
  try {
    // The library also takes a field of seconds, fills in missing fields, and picks a random value for H.
    if (!/^(@[a-z]+|\S+(\s+\S+){4})$/.test(text)) throw new Error('it does not have five fields');
    if (/\bH\b/i.test(text)) throw new Error('H has no fixed value');
    const cron = CronExpressionParser.parse(text, { tz: 'UTC' });
    // Throws for a day that never comes.
    cron.prev();
    return cron;
  } catch (thrown) {
    throw invalid(`"${written}" is not a cron schedule: ${messageOf(thrown)}`, REMEDY);
  }
}

/**
 * The moments at which a window starts for a wall-clock time. As in cron, a time that the clock skips comes just as long
 * after the change, and one that it shows twice counts once, unless the schedule is for every hour.
 */
function startsOf(wallClock: Date, { fields }: CronExpression, zone: Zone): DateTime[] {
  const local = DateTime.fromJSDate(wallClock, { zone: 'utc' }).setZone(zone, { keepLocalTime: true });
  const starts = local.getPossibleOffsets().toSorted((a, b) => a.toMillis() - b.toMillis());
  return fields.hour.values.length === 24 ? starts : starts.slice(0, 1);
}

/** The end of the scheduled window that `time` is in, if it is in one. */
export function endOfScheduledWindow(
  cron: CronExpression,
  length: Length,
  zone: Zone,
  time: number,
): number | undefined {
  // Near a clock change, wall-clock order is not the order in time, so all starts within the shift are compared.
  const offsets = [time - DAY_MS, time].map((moment) => zone.offset(moment) * MINUTE_MS);
  const [least, most] = [Math.min(...offsets), Math.max(...offsets)];
  cron.reset(new Date(Math.floor((time + most) / 1000) * 1000 + 1000));
  const starts: DateTime[] = [];
  let wallClock: Date;
  do {
    wallClock = cron.prev().toDate();
    starts.push(...startsOf(wallClock, cron, zone).filter((start) => start.toMillis() <= time));
  } while (wallClock.getTime() > time + least - (most - least));
  const end = Math.max(...starts.map((start) => start.plus(length).toMillis()));
  return end > time ? end : undefined;
}
