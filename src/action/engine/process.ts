// Runs the engine as a child process. `@actions/exec` is not used, because it cannot forward signals to the child.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { TazunaError } from '../../base/errors.ts';
import { parseJsonMap } from '../../base/json.ts';
import { DOCUMENT_FORMAT, type EngineDocument } from '../../contract/documents.ts';
import { TRACE_NOT_SENT } from '../../contract/tracing.ts';
import type { Job } from './job.ts';
import { inWorkflowTerms } from './workflow-terms.ts';

export const CANCEL_SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Kept from the engine: inputs, tokens, and the files through which a process can affect later steps. */
const WITHHELD =
  /^(INPUT_.*|(GITHUB|GH)_(\w+_)?TOKEN|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)|ACTIONS_(RUNTIME|CACHE|RESULTS)_.*)$/i;

/** `ACTIONS_ID_TOKEN_REQUEST_*` stay, because credential plugins trade them for a cluster's token. */
export function engineEnvironment(env: NodeJS.ProcessEnv, githubToken: string | undefined): NodeJS.ProcessEnv {
  const holdsToken = (value = ''): boolean => githubToken !== undefined && value.includes(githubToken);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !WITHHELD.test(name) && !holdsToken(value)));
}

export interface EngineExit {
  /** The exit code, or the signal that ended it. */
  status: number | string;
  /** Never log it: `build` prints secrets. */
  stdout: string;
  /** The collector did not take the command's trace. */
  traceLost: boolean;
}

export async function runEngine(job: Job, env: NodeJS.ProcessEnv, args: string[]): Promise<EngineExit> {
  job.signal.throwIfAborted();
  return job.log.stream(async (write) => {
    const child = spawn(process.execPath, [job.enginePath, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    child.stderr.setEncoding('utf8').on('data', write);
    let traceLost = false;
    createInterface(child.stderr).on('line', (line) => (traceLost ||= line.includes(TRACE_NOT_SENT)));
    const forward = (name: NodeJS.Signals): boolean => child.kill(name);
    for (const name of CANCEL_SIGNALS) process.on(name, forward);
    try {
      const [stdout, [code, killedBy]] = await Promise.all([text(child.stdout), once(child, 'close')]);
      return { status: code ?? killedBy, stdout, traceLost };
    } finally {
      for (const name of CANCEL_SIGNALS) process.off(name, forward);
    }
  });
}

function parseDocument(stdout: string): EngineDocument | undefined {
  const document = parseJsonMap(stdout) as EngineDocument | undefined;
  return document?.formatVersion === DOCUMENT_FORMAT ? document : undefined;
}

/** The error that the engine reported, or an internal one if it ended without a report. */
export function exitError({ status, stdout }: EngineExit): TazunaError {
  const document = parseDocument(stdout);
  const error = document?.kind === 'error' && inWorkflowTerms(document.error);
  if (error) return new TazunaError(error.code, error.message, error);
  return new TazunaError('internal', `The engine ended (${status}) without a report.`, {
    remedy: "See the job's log. Running the job again is safe.",
  });
}

type DocumentOf<Kind> = Extract<EngineDocument, { kind: Kind }>;

export function documentOf<Kind extends EngineDocument['kind']>(exit: EngineExit, kind: Kind): DocumentOf<Kind> {
  const document = parseDocument(exit.stdout);
  if (document?.kind === kind) return document as DocumentOf<Kind>;
  throw exitError(exit);
}
