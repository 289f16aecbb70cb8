// Runs the bundle named by the first argument once for each message from the parent, as if Node had been started anew.
// Only the entry file is evaluated again. The chunks that it imports stay loaded, which saves most of a run's time.
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';

/** Node's exit code when the event loop empties before the entry file has finished. */
const UNSETTLED = 13;
const bundle = process.argv[2];

/** Returns a function that removes the listeners added since this call. */
function rememberListeners(emitter) {
  const before = new Map(emitter.eventNames().map((name) => [name, emitter.listeners(name)]));
  return () => {
    for (const name of emitter.eventNames()) {
      const added = emitter.listeners(name).filter((listener) => !before.get(name)?.includes(listener));
      for (const listener of added) emitter.off(name, listener);
    }
  };
}

async function run({ id, args, cwd, env }) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv = [process.execPath, bundle, ...args];
  process.exitCode = undefined;
  const restores = [process, process.stdout, process.stderr].map(rememberListeners);

  // The run ends when nothing is left to wait for, as a process does. A run that throws ends this process.
  let finished = false;
  process.channel.unref();
  void import(`${pathToFileURL(bundle)}?run=${id}`).then(() => {
    finished = true;
  });
  await once(process, 'beforeExit');
  process.channel.ref();

  const code = process.exitCode ?? (finished ? 0 : UNSETTLED);
  process.emit('exit', code);
  for (const restore of restores) restore();
  for (const stream of [process.stdout, process.stderr]) stream.write(`\0${id} ${code}\0`);
}

process.on('message', run).on('disconnect', () => process.exit());
