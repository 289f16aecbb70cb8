import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Loose } from './api.ts';
import { eventually } from './eventually.ts';
import type { RunOptions } from './tools.ts';

export interface Outcome {
  /** Null when a signal ended it. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order they arrived. */
  output: string;
  /** Standard output, parsed. */
  readonly json: Loose;
}

export interface Running {
  child: ChildProcess;
  /** Resolves once either stream has shown the text. Rejects if the program ends first. */
  printed(text: string | RegExp): Promise<void>;
  done: Promise<Outcome>;
}

export function outcomeOf(ended: Omit<Outcome, 'json'>): Outcome {
  const parse = (): Loose => {
    try {
      return JSON.parse(ended.stdout);
    } catch {
      throw new Error(`Standard output is not JSON. The program printed:\n${ended.output}`);
    }
  };
  return Object.defineProperty(ended, 'json', { get: parse }) as Outcome;
}

/** Starts a program and records what it prints, whatever its exit code. */
export function startProgram(program: string, args: string[], { cwd, env, input }: RunOptions): Running {
  const child = spawn(program, args, { cwd, env });
  const seen = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (chunk: string) => {
      seen[stream] += chunk;
      seen.output += chunk;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  let ended = false;
  return {
    child,
    async printed(text) {
      await eventually(`the program to print ${text}`, () => {
        if (typeof text === 'string' ? seen.output.includes(text) : text.test(seen.output)) return true;
        if (ended) throw new Error(`The program ended without printing ${text}:\n${seen.output}`);
        return false;
      });
    },
    done: once(child, 'close').then(([code, signal]) => {
      ended = true;
      return outcomeOf({ code, signal, ...seen });
    }),
  };
}
