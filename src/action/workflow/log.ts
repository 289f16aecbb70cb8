// The step's log, annotations, outputs and job summary.
import { randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import { type ErrorReport, type Problem, reportOf } from '../../base/errors.ts';
import type { PlanDocument } from '../../contract/documents.ts';

/** The runner drops a summary of more than 1 MiB. This leaves room for an error after a full one. */
const SUMMARY_BYTES = 1_000_000;
const ERROR_SUMMARY_BYTES = 40_000;
const MOST_BYTES_PER_UNIT = 3;

/** Runs `print` while the runner obeys no workflow command, so that text from manifests and pods stays text. */
export async function withoutCommands<T>(print: () => T | Promise<T>): Promise<T> {
  const token = randomUUID();
  core.info(`::stop-commands::${token}`);
  try {
    return await print();
  } finally {
    core.info(`\n::${token}::`);
  }
}

export function logText(text: string): Promise<void> {
  return withoutCommands(() => core.info(text));
}

function withRemedy({ message, remedy }: Pick<Problem, 'message' | 'remedy'>): string {
  return remedy ? `${message}\n${remedy}` : message;
}

export function annotate(problems: Problem[]): void {
  for (const problem of problems) {
    const place = { file: problem.file, startLine: problem.line, startColumn: problem.column };
    (problem.severity === 'error' ? core.error : core.warning)(withRemedy(problem), place);
  }
}

export function failStep(error: ErrorReport): void {
  // First, because the runner keeps only ten error annotations.
  core.setFailed(withRemedy(error));
  annotate(error.problems ?? []);
}

export function warn(thrown: unknown): void {
  core.warning(withRemedy(reportOf(thrown)));
}

/** For reports whose failure must not change the step's outcome. */
export async function warnOnFailure<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (thrown) {
    warn(thrown);
    return undefined;
  }
}

/** `render` is given a length in UTF-16 units. */
export async function writeSummary(render: (limit: number) => string, bytes = SUMMARY_BYTES): Promise<void> {
  const whole = render(bytes);
  const text = Buffer.byteLength(whole) <= bytes ? whole : render(Math.floor(bytes / MOST_BYTES_PER_UNIT));
  await warnOnFailure(core.summary.addRaw(`${text}\n\n`).write());
}

export function writeErrorSummary(render: (limit: number) => string): Promise<void> {
  return writeSummary(render, ERROR_SUMMARY_BYTES);
}

export function makeTempFolder(env: NodeJS.ProcessEnv): Promise<string> {
  return mkdtemp(join(env.RUNNER_TEMP || tmpdir(), 'tazuna-'));
}

export async function setPlanOutputs(plan: PlanDocument, env: NodeJS.ProcessEnv): Promise<void> {
  const file = join(await makeTempFolder(env), 'plan.json');
  await writeFile(file, `${JSON.stringify(plan, null, 2)}\n`);
  core.setOutput('has-changes', plan.hasChanges);
  core.setOutput('plan-digest', plan.digest);
  core.setOutput('plan-file', file);
  core.setOutput('summary', plan.summary);
}
