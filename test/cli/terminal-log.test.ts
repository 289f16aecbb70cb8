import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createTerminalLog, type TerminalLogOptions } from '../../src/cli/terminal-log.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

function open(options: Partial<TerminalLogOptions> = {}) {
  const written: string[] = [];
  const redactor = new Redactor();
  redactor.add('canary-canary');
  const stream = { write: (text: string) => written.push(text), columns: 30 };
  return {
    written,
    log: createTerminalLog({ stream, level: 'info', color: false, live: false, redactor, ...options }),
  };
}

it('hides secrets and strips escape sequences, also where one splits the other', () => {
  const { log, written } = open();
  log.info('canary-\x1b[31mcanary\x1b]0;title\x07\r\x08 done');
  expect(written).toEqual(['(hidden) done\n']);
});

it('prints only the chosen levels', () => {
  const { log, written } = open({ level: 'warn' });
  log.debug('a');
  log.info('b');
  log.waiting('c', 'd');
  log.warn('e');
  expect(written).toEqual(['warning: e\n']);
});

it('prints each lasting reason once when piped, and reminds of a long wait', () => {
  const { log, written } = open();
  const reasons = [
    ['new', 500],
    ['0/2', 3000],
    ['0/2', 3000],
    ['1/2', 31_000],
    [undefined, 500],
    ['brief', 1000],
    [undefined, 60_000],
  ] as const;
  for (const [reason, ms] of reasons) {
    log.waiting('api', reason);
    vi.advanceTimersByTime(ms);
  }
  expect(written).toEqual(['waiting for api: 0/2\n', 'waiting for api: 1/2\n', 'still waiting for api: 1/2 (37s)\n']);
});

it('keeps progress below the messages on a terminal, and erases it on close', () => {
  const { log, written } = open({ live: true });
  log.waiting('api', 'a reason that is wider than the terminal');
  vi.advanceTimersByTime(120);
  log.info('applied');
  log.close();
  const progress = '\x1b[?7l⠙ api: a reason that is wide…\n\x1b[?7h';
  expect(written).toEqual([progress, `\x1b[1F\x1b[Japplied\n${progress}`, '\x1b[1F\x1b[J']);
  expect(vi.getTimerCount()).toBe(0);
});

it('erases the progress as soon as the last wait ends', () => {
  const { log, written } = open({ live: true });
  log.waiting('api', '0/2');
  vi.advanceTimersByTime(120);
  log.waiting('api', undefined);
  expect(written.at(-1)).toBe('\x1b[1F\x1b[J');
});
