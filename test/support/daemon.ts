import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { accessSync, closeSync, constants, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GO_TUNING } from './tools.ts';

// Both scripts act when their standard input closes, which also happens when this process is killed.
const SUPERVISOR = `
exec 3<&0
"$@" </dev/null & program=$!
(read _ <&3; kill -KILL $program) & guard=$!
wait $program
kill $guard 2>/dev/null`;
const JANITOR = 'read _; [ -d "$1" ] && sleep 1 && rm -rf "$1"';

export interface Daemon {
  /** Throws, with the end of the program's log, if it has exited. */
  assertRunning(): void;
  stop(): Promise<void>;
}

/** Starts a server that cannot outlive this process. */
export function startDaemon(program: string, args: string[], logFile: string): Daemon {
  const log = openSync(logFile, 'a');
  const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'supervisor', program, ...args], {
    detached: true,
    env: { PATH: process.env.PATH, ...GO_TUNING },
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  const exited = once(child, 'exit');
  return {
    assertRunning() {
      if (child.exitCode === null && child.signalCode === null) return;
      throw new Error(`${program} exited:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);
    },
    async stop() {
      child.stdin?.destroy();
      await exited;
    },
  };
}

function fastestTempRoot(): string {
  try {
    accessSync('/dev/shm', constants.W_OK);
    return '/dev/shm';
  } catch {
    return tmpdir();
  }
}

/** A temporary folder, in memory if asked and possible, that cannot outlive this process. */
export function scratchFolder(prefix: string, { inMemory = false } = {}): { path: string; remove(): Promise<void> } {
  const path = mkdtempSync(join(inMemory ? fastestTempRoot() : tmpdir(), prefix));
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true });
      janitor.stdin.destroy();
    },
  };
}

/** A free loopback port below the ephemeral range, so that no outgoing connection takes it before it is used. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(15_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(server.close(), 'close');
    return port;
  }
}
