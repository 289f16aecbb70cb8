// Runs the action's script, which is the first argument, in a process that warm-runs.ts reuses. The action's engine is
// not spawned: the server at the second argument runs it, in another reused process.
import childProcess from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { rmSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const [script, serverUrl] = process.argv.slice(2);

async function relay(child, command) {
  const [response] = await once(
    request(serverUrl, { method: 'POST', agent: false }).end(JSON.stringify(command)),
    'response',
  );
  const { code, signal, stdout, stderr } = await json(response);
  child.stdout.end(stdout);
  await once(child.stderr.end(stderr), 'end');
  child.emit('close', code, signal);
}

childProcess.spawn = (_node, [bundle, ...args], { env }) => {
  const child = Object.assign(new EventEmitter(), { stdout: new PassThrough(), stderr: new PassThrough() });
  void relay(child, { bundle, args, env, cwd: process.cwd() });
  return child;
};
syncBuiltinESMExports();

// `@actions/core` remembers the summary's path, so every run gets the same path, as a link to its own file.
const link = join(dirname(script), '..', `summary-${process.pid}`);
rmSync(link, { force: true });
symlinkSync(process.env.GITHUB_STEP_SUMMARY, link);
process.env.GITHUB_STEP_SUMMARY = link;

await import(`${pathToFileURL(script)}${new URL(import.meta.url).search}`);
