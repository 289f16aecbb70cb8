import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, deployment } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { APPLY, liveLease, storedRecords } from './stored-state.ts';

const RUNNER_GRACE_MS = 7500;
const slow = deployment('slow', { delayMs: 600_000 });

/** A run that waits for a rollout, with another manifest still to come. */
async function startStuckApply(sandbox: Sandbox, ...flags: string[]) {
  const first = sandbox.kustomization('first', [slow], { wait: true });
  sandbox.project({ manifests: [first, sandbox.kustomization('second', [configMap('later')])] });
  const run = sandbox.spawn([...APPLY, ...flags]);
  await run.printed('created Deployment');
  return run;
}

test.concurrent.for(['SIGINT', 'SIGTERM'] as const)(
  '%s records the outcome and frees the lock in time',
  async (signal, { sandbox }) => {
    const run = await startStuckApply(sandbox);
    const sent = Date.now();
    run.child.kill(signal);
    const { code, json } = await run.done;
    expect(Date.now() - sent).toBeLessThan(RUNNER_GRACE_MS);
    expect([code, json.outcome, json.error.code]).toEqual([1, 'cancelled', 'cancelled']);
    expect((await liveLease(sandbox)).spec.holderIdentity).toBeUndefined();
    expect(await storedRecords(sandbox)).toMatchObject([
      { revisions: [{ status: 'failed', description: `stopped by ${signal}` }], inventory: [{ name: 'slow' }] },
    ]);
    expect(await sandbox.live(configMap('later'))).toBeUndefined();
  },
);

test.concurrent('a signal ends the run in time even when the server has stopped answering', async ({ sandbox }) => {
  const proxy = await sandbox.faultProxy();
  const run = await startStuckApply(sandbox, '--kubeconfig', proxy.kubeconfig);
  proxy.add({ fault: 'hang' });
  const sent = Date.now();
  run.child.kill('SIGTERM');
  const { json, stderr } = await run.done;
  expect(Date.now() - sent).toBeLessThan(RUNNER_GRACE_MS);
  expect(json.outcome).toBe('cancelled');
  expect(stderr).toMatch(/could not be recorded.*Could not release the lock/s);
});

test.concurrent('a run that loses the lock stops, and writes nothing more', async ({ sandbox }) => {
  const run = await startStuckApply(sandbox);
  await sandbox.api.patch(await liveLease(sandbox), { spec: { holderIdentity: 'someone else' } });
  const before = (await sandbox.writes()).length;
  const { code, json } = await run.done;
  expect([code, json.outcome, json.error.code]).toEqual([1, 'failed', 'locked']);
  expect((await sandbox.writes()).slice(before).filter(({ resource }) => resource !== 'leases')).toEqual([]);
  expect((await liveLease(sandbox)).spec.holderIdentity).toBe('someone else');
});

test.concurrent('a run that cannot renew stops before one on another machine takes over', async ({ sandbox }) => {
  const proxy = await sandbox.faultProxy();
  const cutOff = await startStuckApply(sandbox, '--kubeconfig', proxy.kubeconfig);
  proxy.add({ match: /leases/, fault: 'hang' });
  sandbox.project({ manifests: [sandbox.kustomization('first', [configMap('instead')])] });
  const successor = sandbox.spawn(APPLY, { env: { TMPDIR: sandbox.home } });
  await successor.printed('Took over the lock');
  expect(cutOff.child.exitCode).toBe(1);
  expect((await cutOff.done).json.error.message).toContain('could not be renewed');
  expect((await successor.done).json.outcome).toBe('succeeded');
  expect(await sandbox.live(slow)).toBeUndefined();
});

test.concurrent('two applies never interleave, and the second says whom it waits for', async ({ sandbox }) => {
  const write = (version: string) =>
    sandbox.project({
      manifests: [
        sandbox.kustomization(
          'app',
          ['a', 'b', version].map((name) => configMap(name, { version })),
        ),
      ],
    });
  const [early, late] = await Promise.all([sandbox.faultProxy(), sandbox.faultProxy()]);
  let resume = () => {};
  const resumed = new Promise<void>((resolve) => {
    resume = resolve;
  });
  const paused = early.add({ match: ({ write, path }) => write && path.endsWith('/configmaps/b'), run: () => resumed });
  write('one');
  const first = sandbox.spawn([...APPLY, '--kubeconfig', early.kubeconfig, '--actor', 'alice']);
  await eventually('the first run to be halfway', () => paused.hits);
  write('two');
  const second = sandbox.spawn([...APPLY, '--kubeconfig', late.kubeconfig, '--actor', 'bob']);
  const impatient = await sandbox.tazuna([...APPLY, '--timeout', '1s']);
  expect(impatient.json.error).toMatchObject({ code: 'locked', message: expect.stringContaining('alice') });
  await second.printed(/for the lock, held by .*alice/);
  expect(late.requests.filter(({ write }) => write)).toEqual([]);

  resume();
  expect(await Promise.all([first.done, second.done])).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect((await sandbox.live(configMap('b'))).data).toEqual({ version: 'two' });
  expect(await sandbox.live(configMap('one'))).toBeUndefined();
  expect(await storedRecords(sandbox)).toMatchObject([{ revisions: [{ actor: 'alice' }, { actor: 'bob' }] }]);
});
