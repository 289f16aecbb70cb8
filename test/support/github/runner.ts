// Runs the built action for an event, as GitHub's runner would: checkout, inputs, main step, post step.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import type { Outcome, Running } from '../program.ts';
import type { Sandbox } from '../sandbox.ts';
import { toolPath } from '../tools.ts';
import type { Permissions } from './access.ts';
import { type JobLog, readJobLog } from './job-log.ts';
import type { Files, WorkflowEvent } from './repository.ts';
import { SERVER_URL } from './rest.ts';
import type { GitHub } from './server.ts';

export interface StepOptions {
  inputs?: Record<string, string>;
  /** Laid over the sandbox's environment; `undefined` unsets a variable. */
  env?: NodeJS.ProcessEnv;
  permissions?: Permissions;
  matrix?: Record<string, string>;
  /** The `ref` of actions/checkout, as a commit. */
  checkout?: string;
  /** Laid over the checkout. */
  files?: Files;
}

export interface StepResult extends JobLog {
  code: number | null;
  outputs: Record<string, string>;
  summary: string;
  /** The messages of the error annotations, joined. */
  errors: string;
  token: string;
  runnerTemp: string;
}

interface Metadata {
  inputs: Record<string, { default?: string }>;
  outputs: Record<string, unknown>;
  runs: { main: string; post: string };
}

const SUMMARY_LIMIT = 1024 * 1024;

export function writeFiles(folder: string, files: Files): void {
  mkdirSync(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

function readCommandFile(path: string): Record<string, string> {
  const entries = readFileSync(path, 'utf8').matchAll(/^(.+?)<<(.+)\n([\s\S]*?)\n\2$/gm);
  return Object.fromEntries([...entries].map(([, name, , value]) => [name, value]));
}

function inputVariables(metadata: Metadata, given: Record<string, string>, expressions: Record<string, string>) {
  const unknown = Object.keys(given).find((name) => !(name in metadata.inputs));
  if (unknown) throw new Error(`action.yml declares no input ${unknown}`);
  return Object.fromEntries(
    Object.entries(metadata.inputs).map(([name, { default: fallback = '' }]) => [
      `INPUT_${name.toUpperCase()}`,
      given[name] ?? fallback.replace(/\$\{\{ (.+) \}\}/, (_, expression) => expressions[expression] ?? ''),
    ]),
  );
}

/** Lays out a job. Run `script` with `cwd` and `env`, and give its outcome to `finish`, which runs the post step. */
export function prepareAction(sandbox: Sandbox, github: GitHub, event: WorkflowEvent, options: StepOptions = {}) {
  const { actionFolder } = sandbox.testbed;
  const metadata = parse(readFileSync(join(actionFolder, 'action.yml'), 'utf8')) as Metadata;
  const job = mkdtempSync(join(sandbox.home, 'job-'));
  const at = (name: string) => join(job, name);
  const { sha, files } = github.repository.commitAt(options.checkout ?? event.sha);
  writeFiles(at('checkout'), { '.git/HEAD': `${sha}\n`, ...files, ...options.files });
  writeFiles(at('temp'), {});
  writeFiles(job, { event: JSON.stringify(event.payload), output: '', state: '', summary: '', env: '', path: '' });

  const token = github.issueToken(options.permissions);
  const expressions = { 'github.token': token, 'toJSON(matrix)': JSON.stringify(options.matrix ?? null, null, 2) };
  const env = {
    ...{ CI: 'true', GITHUB_ACTIONS: 'true', GITHUB_WORKFLOW: 'Deploy', GITHUB_JOB: 'tazuna', GITHUB_ACTION: '__self' },
    ...{ GITHUB_API_URL: github.apiUrl, GITHUB_GRAPHQL_URL: github.graphqlUrl, GITHUB_SERVER_URL: SERVER_URL },
    ...{ GITHUB_REPOSITORY: github.repository.fullName, GITHUB_WORKSPACE: at('checkout') },
    ...{ GITHUB_EVENT_NAME: event.name, GITHUB_EVENT_PATH: at('event'), GITHUB_SHA: event.sha, GITHUB_REF: event.ref },
    ...{ GITHUB_ACTOR: event.actor, GITHUB_TRIGGERING_ACTOR: event.actor, GITHUB_RUN_ID: String(event.runId) },
    ...{ GITHUB_OUTPUT: at('output'), GITHUB_STATE: at('state'), GITHUB_STEP_SUMMARY: at('summary') },
    ...{ GITHUB_ENV: at('env'), GITHUB_PATH: at('path'), RUNNER_TEMP: at('temp'), RUNNER_TOOL_CACHE: at('tools') },
    ...inputVariables(metadata, options.inputs ?? {}, expressions),
    ...options.env,
  };
  const step = (script: string, state: object = {}) =>
    sandbox.start(toolPath('node', 'node24'), [join(actionFolder, script)], {
      cwd: at('checkout'),
      env: { ...env, ...state },
    });

  const finish = async ({ code, output }: Outcome): Promise<StepResult> => {
    const state = Object.entries(readCommandFile(at('state'))).map(([name, value]) => [`STATE_${name}`, value]);
    // Otherwise it has nothing to do, and is only a process more.
    const needsPost = code === null || options.inputs?.deployment !== undefined;
    const post = needsPost ? await step(metadata.runs.post, Object.fromEntries(state)).done : { code: 0, output: '' };
    const log = readJobLog(output + post.output);
    const outputs = readCommandFile(at('output'));
    const summary = readFileSync(at('summary'), 'utf8');
    const faults = [
      ...github.violations,
      ...Object.keys(outputs).flatMap((name) => (name in metadata.outputs ? [] : [`undeclared output ${name}`])),
      ...(Buffer.byteLength(summary) > SUMMARY_LIMIT ? ['the job summary is too large'] : []),
      ...(post.code === 0 ? [] : ['the post step failed']),
    ];
    if (faults.length > 0) throw new Error(`GitHub would object: ${faults.join('; ')}\n${log.log}`);
    const errors = log.annotations.flatMap(({ level, message }) => (level === 'error' ? [message] : [])).join('\n');
    return { ...log, code, outputs, summary, errors, token, runnerTemp: at('temp') };
  };
  return { script: join(actionFolder, metadata.runs.main), cwd: at('checkout'), env, finish };
}

/** `main` is the running step, for tests that signal it. `done` also covers the post step. */
export function startAction(...parameters: Parameters<typeof prepareAction>): {
  main: Running;
  done: Promise<StepResult>;
} {
  const [sandbox] = parameters;
  const { script, cwd, env, finish } = prepareAction(...parameters);
  const main = sandbox.start(toolPath('node', 'node24'), [script], { cwd, env });
  return { main, done: main.done.then(finish) };
}

export function runAction(...parameters: Parameters<typeof startAction>): Promise<StepResult> {
  return startAction(...parameters).done;
}
