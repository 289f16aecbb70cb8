import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const CRANE = fileURLToPath(new URL('../../.tools/main/bin/crane', import.meta.url));

export interface Registry {
  /** `127.0.0.1:PORT`. It speaks plain HTTP and asks for no credentials. */
  host: string;
  stop(): Promise<void>;
}

/** Starts an empty in-memory OCI registry on loopback. */
export async function startRegistry(): Promise<Registry> {
  const child = spawn(CRANE, ['registry', 'serve', '--address', '127.0.0.1:0'], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const port = await new Promise<string>((resolve, reject) => {
    let log = '';
    child.on('error', reject).on('exit', () => reject(new Error(`The registry ended: ${log}`)));
    child.stderr.on('data', (chunk) => {
      log += chunk;
      const found = /serving on port (\d+)/.exec(log)?.[1];
      if (found) resolve(found);
    });
  });
  return {
    host: `127.0.0.1:${port}`,
    async stop() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
}
