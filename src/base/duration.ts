const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** About 24 days. Node's timers fire at once if given a longer delay. */
export const LONGEST_WAIT_MS = 2 ** 31 - 1;

export const DURATION_FORM = 'a duration such as 90s, 5m or 1h30m';

/** Milliseconds in a non-negative Go duration; undefined for any other text. */
export function parseUnlimitedDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit = ''] of text.matchAll(PART)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    read += part.length;
  }
  return read > 0 && read === text.length ? Math.ceil(total) : undefined;
}

/** Like `parseUnlimitedDuration`, but cut to the longest time that a timer can wait. */
export function parseDuration(text: string): number | undefined {
  const ms = parseUnlimitedDuration(text);
  return ms && Math.min(ms, LONGEST_WAIT_MS);
}

/** Like `parseDuration`, but a bare number counts seconds. */
export function parseTimeout(text: string): number | undefined {
  return parseDuration(/^\d+$/.test(text) ? `${text}s` : text);
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ''}`;
}
