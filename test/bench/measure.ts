import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Running } from '../support/program.ts';

function busyMs(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
}

/** The controllers go on working after a run, which must not be charged to the next one. */
export async function untilQuiet(): Promise<void> {
  for (let tries = 0; tries < 400; tries++) {
    const before = busyMs();
    await sleep(300);
    if (busyMs() - before <= 40) return;
  }
  console.error('The machine does not get quiet; the figures will be noisy.');
}

/** Seconds from the start of a process to its exit. `printed` proves that it did the job. */
export async function timeOf(start: () => Running, { code = 0, printed = /(?:)/ } = {}): Promise<number> {
  await untilQuiet();
  const started = performance.now();
  const outcome = await start().done;
  const seconds = (performance.now() - started) / 1000;
  if (outcome.code !== code || !printed.test(outcome.output)) {
    throw new Error(
      `Expected exit code ${code} and ${printed}, but got ${outcome.code}:\n${outcome.output.slice(-3000)}`,
    );
  }
  return seconds;
}

/** Runs the contestants in turn, `rounds` times, and gives each one's median. */
export async function medians<Name extends string>(
  rounds: number,
  contestants: Record<Name, (round: number) => Promise<number>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<(round: number) => Promise<number>>(contestants).map(([name, run]) => ({
    name,
    run,
    times: [] as number[],
  }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, times } of round % 2 ? entries.toReversed() : entries) times.push(await run(round));
  }
  return Object.fromEntries(
    entries.map(({ name, times }) => [name, times.sort((a, b) => a - b)[times.length >> 1]]),
  ) as Record<Name, number>;
}

export function seconds(value: number): string {
  return `${value.toFixed(2)} s`;
}

export function printTable(header: string[], rows: string[][]): void {
  console.log(`\n${[header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
