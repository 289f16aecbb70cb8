// Runs the bundle in Node processes that earlier runs have used. Each process takes one run at a time.
import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { type Outcome, outcomeOf } from './program.ts';
import { SHORT_RUN_FLAGS, toolPath } from './tools.ts';

const SCRIPT = fileURLToPath(new URL('warm-process.mjs', import.meta.url));
/** Node never frees an imported module, so a process is replaced after this many runs. */
const MAX_RUNS = 200;

interface WarmProcess {
  bundle: string;
  child: ChildProcess;
  runs: number;
}

export interface WarmRun {
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Kills the process. */
  signal: AbortSignal;
}

const idle = new Set<WarmProcess>();

function takeProcess(bundle: string): WarmProcess {
  const waiting = [...idle].findLast((candidate) => candidate.bundle === bundle);
  if (waiting && idle.delete(waiting)) return waiting;
  const child = fork(SCRIPT, [bundle], {
    execPath: toolPath('node', 'node24'),
    execArgv: SHORT_RUN_FLAGS,
    env: {},
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const started = { bundle, child, runs: 0 };
  child.on('exit', () => idle.delete(started));
  return started;
}

/** What the stream prints up to the run's end mark, which holds the exit code. A process that exits prints no mark. */
function readRun(stream: Readable, id: string, onText: (text: string) => void): Promise<[string, number?]> {
  const mark = new RegExp(`\0${id} (\\d+)\0$`);
  let text = '';
  return new Promise((resolve) => {
    const finish = (code?: number): void => {
      stream.off('data', onData).off('end', finish);
      resolve([text.replace(mark, ''), code]);
    };
    const onData = (chunk: string): void => {
      text += chunk;
      onText(chunk);
      const code = chunk.endsWith('\0') ? mark.exec(text)?.[1] : undefined;
      if (code !== undefined) finish(Number(code));
    };
    stream.setEncoding('utf8').on('data', onData).on('end', finish);
  });
}

/** Like `node bundle ...args` with an empty standard input. The processes end with this one. */
export async function runWarm(bundle: string, { signal, ...command }: WarmRun): Promise<Outcome> {
  const warm = takeProcess(bundle);
  const { child } = warm;
  const id = randomUUID();
  const kill = (): boolean => child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  child.send({ id, ...command });

  const chunks: string[] = [];
  const read = (stream: Readable | null) => readRun(stream as Readable, id, (chunk) => chunks.push(chunk));
  const [[stdout, code], [stderr]] = await Promise.all([read(child.stdout), read(child.stderr)]);
  signal.removeEventListener('abort', kill);
  const printed = { stdout, stderr, output: chunks.join('').replaceAll(`\0${id} ${code}\0`, '') };

  if (code === undefined) {
    if (child.exitCode === null && child.signalCode === null) await once(child, 'exit');
    return outcomeOf({ code: child.exitCode, signal: child.signalCode, ...printed });
  }
  if (++warm.runs < MAX_RUNS) idle.add(warm);
  else kill();
  return outcomeOf({ code, signal: null, ...printed });
}
