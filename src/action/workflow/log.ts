// The step's log and annotations, and what it leaves on the runner.
import { randomUUID } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as core from '@actions/core';
import { type ErrorReport, type Problem, reportOf } from '../../base/errors.ts';

/** The names under which the main step saves state for the post step. */
export const PRIVATE_FOLDER = 'privateFolder';
/** Each deployment's ID follows this. */
export const UNFINISHED_DEPLOYMENT = 'unfinishedDeployment';

/** Turns workflow commands off, so that text from manifests and pods cannot issue one. Returns what turns them on. */
export function stopCommands(): () => void {
  const token = randomUUID();
  core.info(`::stop-commands::${token}`);
  return () => core.info(`\n::${token}::`);
}

export function logText(text: string): void {
  const resume = stopCommands();
  core.info(text);
  resume();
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

/** The error to report for `thrown`. After a cancellation, that is the cancellation and not the error that it caused. */
export function failureOf(thrown: unknown, signal: AbortSignal): ErrorReport {
  if (thrown instanceof Error) core.debug(thrown.stack ?? '');
  return reportOf(signal.aborted ? signal.reason : thrown);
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
export async function warnOnFailure(attempt: Promise<unknown>): Promise<void> {
  await attempt.catch(warn);
}

export function makeTempFolder(): Promise<string> {
  return mkdtemp(join(process.env.RUNNER_TEMP || tmpdir(), 'tazuna-'));
}
