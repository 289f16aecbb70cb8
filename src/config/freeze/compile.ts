// Turns an entry of `freezes` into a Freeze. Loaded only by projects that have one, for the size of its libraries.
import type { Zone } from 'luxon';
import { hashJson } from '../../base/json.ts';
import type { Findings } from '../reader/findings.ts';
import type { FreezeInput } from '../schema/checks.ts';
import type { Freeze } from './freeze.ts';
import { endOfScheduledWindow, readSchedule } from './schedule.ts';
import { describeTime, readLength, readTime, readTimeZone } from './times.ts';

type Windows = Freeze['endOfWindowAt'];

function repeating(input: FreezeInput, zone: Zone, findings: Findings): Windows | undefined {
  const cron = findings.attempt([input, 'schedule'], () => readSchedule(input.schedule ?? ''));
  const length = findings.attempt([input, 'duration'], () => readLength(input.duration ?? ''));
  if (!cron || !length) return undefined;
  return (time) => endOfScheduledWindow(cron, length, zone, time);
}

function single(input: FreezeInput, zone: Zone, findings: Findings): Windows | undefined {
  const { from, until = '' } = input;
  const start = from ? findings.attempt([input, 'from'], () => readTime(from, zone)) : Number.NEGATIVE_INFINITY;
  const end = findings.attempt([input, 'until'], () => readTime(until, zone));
  if (start === undefined || end === undefined) return undefined;
  if (end <= start) {
    const remedy = 'Give the first moment after the freeze. For a freeze of one day, that is the next day.';
    findings.error([input, 'until'], '"until" is not after "from"', remedy);
  }
  return (time) => (start <= time && time < end ? end : undefined);
}

export function compileFreeze(input: FreezeInput, findings: Findings): Freeze | undefined {
  const { name, schedule, duration, from, until, timeZone } = input;
  const repeats = Boolean(schedule && duration && !from && !until);
  if (!repeats && !(until && !schedule && !duration)) {
    const remedy = 'Give either "schedule" and "duration", or "from" and "until".';
    findings.error([input, 'name'], `the freeze "${name}" does not say when it starts and ends`, remedy);
    return undefined;
  }
  const zone = findings.attempt([input, 'timeZone'], () => readTimeZone(timeZone || 'UTC'));
  const endOfWindowAt = zone && (repeats ? repeating : single)(input, zone, findings);
  if (!zone || !endOfWindowAt) return undefined;
  return { name, hash: hashJson(input), endOfWindowAt, describeTime: (time) => describeTime(time, zone) };
}
