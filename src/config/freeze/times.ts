// Reads the dates, time zones and durations of a freeze.
import { DateTime, Info, type Zone } from 'luxon';
import { parseUnlimitedDuration } from '../../base/duration.ts';
import { TazunaError } from '../../base/errors.ts';

export function invalid(message: string, remedy: string): TazunaError {
  return new TazunaError('config', message, { remedy });
}

/** Refuses abbreviations, which mislead: BST is taken for Bangladesh, and EST has no summer time. */
export function readTimeZone(written: string): Zone {
  const name = written.trim().replace(/^(?=[+-]\d)/, 'UTC');
  const zone = Info.normalizeZone(name);
  const isVague = /^(?!(utc|gmt)$)([a-z]{1,3}|[a-z]{3}t|local|system|default)$/i.test(name);
  if (zone.isValid && !isVague) return zone;
  throw invalid(
    `"${written}" is not the name of a time zone`,
    'Write UTC, or a region and a city, such as Asia/Tokyo.',
  );
}

const DATE_FORMATS = ['yyyy-M-d', 'yyyy/M/d', 'yyyy.M.d', 'd MMM yyyy', 'd MMMM yyyy', 'MMM d yyyy', 'MMMM d yyyy'];
const DATE_AND_TIME = /^(.+?)(?:[T ](\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** A date alone means the start of that day. A time's own offset wins over `zone`. */
export function readTime(written: string, zone: Zone): number {
  const text = written.replace(/[\s,]+/g, ' ').trim();
  const [, date = '', time = '0:00', offset = ''] = DATE_AND_TIME.exec(text) ?? [];
  const days = DATE_FORMATS.map((format) => DateTime.fromFormat(date, format, { zone: 'utc', locale: 'en-US' }));
  const day = days.find(({ isValid }) => isValid)?.toISODate();
  const iso = `${day}T${time.replace(/^\d:/, '0$&')}${offset.replace(/^[a-z]+$/i, 'Z')}`;
  const moment = DateTime.fromISO(iso, { zone });
  if (moment.isValid) return moment.toMillis();
  const remedy = 'Write the year first and use a 24-hour clock, as in 2026-12-24 or 2026-12-24 17:00.';
  const isYearLast = /^\d{1,2}[-/.]\d{1,2}[-/.]\d+$/.test(date);
  throw invalid(`"${written}" ${isYearLast ? 'does not start with the year' : 'is not a date or time'}`, remedy);
}

export interface Length {
  /** Days of the calendar, which end at the time of day at which they began, even across a clock change. */
  days: number;
  milliseconds: number;
}

const MOST_DAYS = 366;

export function readLength(written: string): Length {
  const [, count = '0', rest = ''] = /^(?:(\d+)d)?(.*)$/.exec(written.replace(/\s/g, '').toLowerCase()) ?? [];
  const [days, milliseconds = Number.NaN] = [Number(count), parseUnlimitedDuration(rest || '0')];
  const inDays = days + milliseconds / 86_400_000;
  if (inDays > 0 && inDays <= MOST_DAYS) return { days, milliseconds };
  throw invalid(
    `"${written}" is not the duration of a freeze`,
    `Write one such as 90m, 63h or 2d15h, up to ${MOST_DAYS}d.`,
  );
}

export function describeTime(time: number, zone: Zone): string {
  const moment = DateTime.fromMillis(time, { zone, locale: 'en-US' });
  return `${moment.toFormat(moment.second ? 'ccc yyyy-MM-dd HH:mm:ss' : 'ccc yyyy-MM-dd HH:mm')} ${zone.name}`;
}
