import colors from 'picocolors';
import { formatDuration } from '../base/duration.ts';
import type { Log } from '../base/log.ts';
import { oneLine, printable, shorten } from '../base/printable.ts';
import type { Redactor } from '../secrets/redaction/redactor.ts';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
type LogLevel = (typeof LEVELS)[number];

export interface TerminalLogOptions {
  stream: { write(text: string): unknown; columns?: number; rows?: number };
  level: LogLevel;
  color: boolean;
  /** Redraw the waits in place. Only for a terminal. */
  live: boolean;
  redactor: Redactor;
}

interface Wait {
  reason: string;
  since: number;
  printedReason?: string;
  quietSince: number;
}

const REDRAW_MS = 120;
/** When output is piped, a wait prints at most one line in this time. A shorter wait prints nothing. */
const MIN_LINE_INTERVAL_MS = 3000;
const REMINDER_MS = 30_000;
const MOST_LIVE_LINES = 10;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
// A line that wrapped would take two rows, and erasing would leave one behind.
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/** The engine's log. `close` erases the progress lines: call it before printing anything else. */
export function createTerminalLog(options: TerminalLogOptions): Log & { close(): void } {
  const { stream, level, live, redactor } = options;
  const paint = colors.createColors(options.color);
  const waits = new Map<string, Wait>();
  let drawnRows = 0;
  let timer: NodeJS.Timeout | undefined;

  const shows = (wanted: LogLevel): boolean => LEVELS.indexOf(wanted) >= LEVELS.indexOf(level);
  // Redact before and after removing control characters: a secret may contain one, or be split by one.
  const clean = (text: string): string => redactor.text(printable(redactor.text(text)));
  const describe = (key: string, { reason }: Wait): string => `${oneLine(clean(key))}: ${oneLine(clean(reason))}`;
  const elapsed = ({ since }: Wait): string => formatDuration(Date.now() - since);

  function progressRows(): string[] {
    const room = Math.max(1, Math.min(MOST_LIVE_LINES, (stream.rows || 24) - 2));
    const spinner = paint.cyan(SPINNER.charAt(Math.floor(Date.now() / REDRAW_MS) % SPINNER.length));
    const rows = [...waits].slice(0, room).map(([key, wait]) => {
      const time = Date.now() - wait.since < 1000 ? '' : ` ${elapsed(wait)}`;
      return `${spinner} ${shorten(describe(key, wait), (stream.columns || 80) - time.length - 3)}${paint.dim(time)}`;
    });
    return waits.size > room ? [...rows, paint.dim(`  and ${waits.size - room} more`)] : rows;
  }

  /** Writes `text` above the progress lines. */
  function write(text: string): void {
    const erase = drawnRows > 0 ? `\x1b[${drawnRows}F\x1b[J` : '';
    const rows = live ? progressRows() : [];
    drawnRows = rows.length;
    const output = erase + text + (rows.length > 0 ? `${WRAP_OFF}${rows.join('\n')}\n${WRAP_ON}` : '');
    if (output) stream.write(output);
  }

  function printWaits(): void {
    for (const [key, wait] of waits) {
      const isNews = wait.reason !== wait.printedReason;
      if (Date.now() - wait.quietSince < (isNews ? MIN_LINE_INTERVAL_MS : REMINDER_MS)) continue;
      wait.quietSince = Date.now();
      wait.printedReason = wait.reason;
      const line = `waiting for ${describe(key, wait)}`;
      write(isNews ? `${line}\n` : `still ${line} (${elapsed(wait)})\n`);
    }
  }

  return {
    debugEnabled: shows('debug'),
    debug(message: string): void {
      if (shows('debug')) write(`${paint.dim(`debug: ${clean(message)}`)}\n`);
    },
    info(message: string): void {
      if (shows('info')) write(`${clean(message)}\n`);
    },
    warn(message: string): void {
      if (shows('warn')) write(`${paint.yellow('warning:')} ${clean(message)}\n`);
    },
    waiting(key: string, reason: string | undefined): void {
      const known = waits.get(key);
      if (!shows('info') || reason === known?.reason) return;
      if (reason === undefined) {
        waits.delete(key);
        // Erase the progress lines now. Erasing them later would also erase what the caller prints next.
        if (waits.size === 0) write('');
        return;
      }
      waits.set(key, { since: Date.now(), quietSince: Date.now(), ...known, reason });
      timer ??= (live ? setInterval(write, REDRAW_MS, '') : setInterval(printWaits, 250)).unref();
    },
    close(): void {
      clearInterval(timer);
      timer = undefined;
      waits.clear();
      write('');
    },
  };
}
