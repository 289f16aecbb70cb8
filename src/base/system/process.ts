import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { attempt } from 'es-toolkit';
import { type ErrorCode, TazunaError } from '../errors.ts';
import { lastLines } from '../excerpts.ts';

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
export const OUTPUT_LIMIT = 256 * 1024 * 1024;
const MEMORY_POLL_MS = 100;
const STDERR_LIMIT = 8 * 1024 * 1024;
const REPORTED_STDERR_LIMIT = 8000;

const INSTALL_PAGES: Record<string, string> = {
  helm: 'https://helm.sh/docs/intro/install/',
  helmfile: 'https://helmfile.readthedocs.io/en/latest/#installation',
  kustomize: 'https://kubectl.docs.kubernetes.io/installation/kustomize/',
  kubectl: 'https://kubernetes.io/docs/tasks/tools/',
  op: 'https://developer.1password.com/docs/cli/get-started/',
  oras: 'https://oras.land/docs/installation',
};

export interface ToolOptions {
  /** The tool's whole environment. Its PATH is where the tool is looked for. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  cwd?: string;
  /** Standard input. Pass secrets here, since other processes can read the arguments. */
  input?: string | Uint8Array;
  /** Open files that the tool gets as descriptors 3 and up. */
  descriptors?: number[];
  timeoutMs?: number;
  maxOutputBytes?: number;
  /** Stops the tool with `MemoryExceeded` once it holds more. Only Linux reports that. */
  maxMemoryBytes?: number;
  /** The code of a failure; `render` by default. */
  errorCode?: ErrorCode;
}

interface ToolOutput {
  stdout: string;
  stderr: string;
}

/** A tool that ended with an error. It carries no standard output, which may hold secrets. */
export class ToolFailure extends TazunaError {
  readonly summary: string;
  /** As the tool wrote it, so it may quote a secret. */
  readonly stderr: string;

  /** The message ends with the last lines of `shown`: the part of `stderr` that the user may see. */
  constructor(code: ErrorCode, summary: string, stderr: string, shown = stderr) {
    const excerpt = lastLines(shown.trim(), REPORTED_STDERR_LIMIT);
    super(code, excerpt ? `${summary}:\n${excerpt}` : summary);
    this.summary = summary;
    this.stderr = stderr;
  }
}

export class MemoryExceeded extends TazunaError {}

function isExecutable(path: string): boolean {
  const [denied] = attempt(() => accessSync(path, constants.X_OK));
  return !denied && statSync(path).isFile();
}

/** The absolute path of a program on the PATH of `env`. */
export function findTool(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  const folders = (env.PATH ?? env.Path ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, file)).find(isExecutable);
}

/** Like `findTool`, but a missing program is an error that says how to get it. */
export function requireTool(name: string, env: NodeJS.ProcessEnv): string {
  const path = findTool(name, env);
  if (path) return path;
  const page = INSTALL_PAGES[name];
  throw new TazunaError('missing-tool', `${name} is needed, but it is not on the PATH`, {
    remedy: page ? `Install ${name}: ${page}` : `Install ${name}.`,
  });
}

function killGroup(pid: number | undefined): void {
  // The kill fails if the group has ended already.
  if (pid !== undefined) attempt(() => process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL'));
}

function residentBytes(pid: number | undefined): number {
  const [, status] = attempt(() => readFileSync(`/proc/${pid}/status`, 'utf8'));
  return 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(status ?? '')?.[1] ?? 0);
}

/** Runs a program without a shell. A cancellation, the deadline or too much output kills it and all that it started. */
export async function runTool(name: string, args: string[], options: ToolOptions): Promise<ToolOutput> {
  const { env, cwd, input, signal, errorCode = 'render' } = options;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxOutputBytes = OUTPUT_LIMIT } = options;
  const cancelled = (): TazunaError => new TazunaError('cancelled', `Cancelled while running ${name}`);
  if (signal.aborted) throw cancelled();
  const child = spawn(requireTool(name, env), args, {
    env,
    cwd,
    detached: process.platform !== 'win32',
    stdio: ['pipe', 'pipe', 'pipe', ...(options.descriptors ?? [])],
  }) as ChildProcessWithoutNullStreams;

  let stopped: TazunaError | undefined;
  const stop = (reason: TazunaError): void => {
    stopped ??= reason;
    killGroup(child.pid);
    // Close the pipes, or a child that left the process group could keep them open for ever.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const collect = (stream: NodeJS.ReadableStream, limit: number): (() => string) => {
    const chunks: Buffer[] = [];
    let size = 0;
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) chunks.push(chunk);
      else stop(new TazunaError(errorCode, `${name} was stopped because it printed more than ${limit} bytes`));
    });
    return () => Buffer.concat(chunks).toString();
  };
  const stdout = collect(child.stdout, maxOutputBytes);
  const stderr = collect(child.stderr, STDERR_LIMIT);
  const onAbort = (): void => stop(cancelled());
  const timer = setTimeout(
    () => stop(new ToolFailure(errorCode, `${name} did not finish within ${timeoutMs / 1000}s`, stderr())),
    timeoutMs,
  );
  const { maxMemoryBytes } = options;
  const checkMemory = (limit: number): void => {
    if (residentBytes(child.pid) > limit) stop(new MemoryExceeded(errorCode, `${name} held more than ${limit} bytes`));
  };
  const memoryTimer = maxMemoryBytes && setInterval(checkMemory, MEMORY_POLL_MS, maxMemoryBytes);
  signal.addEventListener('abort', onAbort);
  child.on('error', (cause) => {
    const where = cwd ? ` in ${cwd}` : '';
    stop(new TazunaError(errorCode, `Cannot start ${name}${where}: ${cause.message}`, { cause }));
  });
  // Ignore EPIPE: a tool may exit without reading its input, and its exit status says whether it failed.
  child.stdin.on('error', () => undefined).end(input);

  const ending = await new Promise<number | string | null>((done) => {
    child.on('close', (status, killedBy) => done(status ?? killedBy));
  });
  clearTimeout(timer);
  clearInterval(memoryTimer);
  signal.removeEventListener('abort', onAbort);
  if (stopped) throw stopped;
  if (ending === 0) return { stdout: stdout(), stderr: stderr() };
  const how = typeof ending === 'number' ? `failed with exit code ${ending}` : `was killed by ${ending}`;
  throw new ToolFailure(errorCode, `${name} ${how}`, stderr());
}
