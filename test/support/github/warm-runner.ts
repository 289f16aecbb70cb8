// Runs the built action and its engine in reused processes, for tests that run it many times.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Outcome } from '../program.ts';
import type { Sandbox } from '../sandbox.ts';
import { runWarm, type WarmRun } from '../warm-runs.ts';
import type { WorkflowEvent } from './repository.ts';
import { prepareAction, type StepOptions, type StepResult } from './runner.ts';
import type { GitHub } from './server.ts';

const WRAPPER = fileURLToPath(new URL('warm-action.mjs', import.meta.url));

/** Like `runAction`. Aborting `signal` kills the action and its engines, as the loss of a runner does. */
export async function runWarmAction(
  sandbox: Sandbox,
  github: GitHub,
  event: WorkflowEvent,
  { signal, ...options }: StepOptions & { signal: AbortSignal },
): Promise<StepResult> {
  const engines: Promise<Outcome>[] = [];
  const server = createServer(async (request, response) => {
    const { bundle, ...run } = (await json(request)) as WarmRun & { bundle: string };
    const engine = runWarm(bundle, { ...run, signal });
    engines.push(engine);
    response.end(JSON.stringify(await engine, ['code', 'signal', 'stdout', 'stderr']));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const { script, cwd, env, finish } = prepareAction(sandbox, github, event, options);
    const args = [script, `http://127.0.0.1:${(server.address() as AddressInfo).port}`];
    const outcome = await runWarm(WRAPPER, { args, cwd, env: { ...sandbox.env, ...env }, signal });
    await Promise.all(engines);
    return await finish(outcome);
  } finally {
    server.close().closeAllConnections();
  }
}
