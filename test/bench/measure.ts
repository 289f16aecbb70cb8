import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Running } from '../support/program.ts';

function busyMs(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
}

/** The controllers go on working after a run, which must not be charged to the next one. Waits at most 3 s. */
export async function untilQuiet(): Promise<void> {
  for (let tries = 0; tries < 15; tries++) {
    const before = busyMs();
    await sleep(200);
    if (busyMs() - before <= 40) return;
  }
  console.error('The machine does not get quiet; the figures will be noisy.');
}

/** Seconds from the start of a process to its exit. Printing `proof` at least `times` times shows that it did the job. */
export async function timeOf(start: () => Running, proof: RegExp, times = 1): Promise<number> {
  await untilQuiet();
  const started = performance.now();
  const outcome = await start().done;
  const seconds = (performance.now() - started) / 1000;
  const found = outcome.output.match(new RegExp(proof, 'g'))?.length ?? 0;
  if (outcome.code !== 0 || found < times) {
    const expected = `Expected exit code 0 and ${times} of ${proof}`;
    throw new Error(`${expected}, but got ${outcome.code} and ${found}:\n${outcome.output.slice(-3000)}`);
  }
  return seconds;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

export function seconds(value: number): string {
  return `${value.toFixed(2)} s`;
}

export function printTable(header: string[], rows: string[][]): void {
  console.log(
    `\n${[header, header.map((_, index) => (index === 0 ? '---' : '--:')), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`,
  );
}
