import { delimiter } from 'node:path';
import { expect } from 'vitest';
import { chooseFleetRollback } from '../../../src/contract/fleet-rollback.ts';
import { test } from '../../support/e2e.ts';
import { configMap, deployment } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

const SOAKING = 'soaking for';

function staging(sandbox: Sandbox, soak: string, image: string, setting = 'a'): void {
  sandbox.project({
    environments: { staging: { soak }, production: { after: ['staging'] } },
    manifests: [
      sandbox.kustomization('app', [deployment('api', { image })]),
      sandbox.kustomization('settings', [configMap('settings', { setting })]),
    ],
  });
}

function command(name: string, commit: string, ...flags: string[]): string[] {
  return [name, '-e', 'staging', '--sync', '--commit', commit, '-o', 'json', ...flags];
}

async function isRecordedGreen(sandbox: Sandbox, commit: string, ...flags: string[]): Promise<boolean> {
  return (await sandbox.succeed(command('plan', commit, ...flags))).json.green;
}

/** As the kubelet reports a container that crashed and was ready again before anyone looked. */
async function crashAndRecover(sandbox: Sandbox, at = Date.now()): Promise<void> {
  const pods = await sandbox.api.list({ apiVersion: 'v1', kind: 'Pod', namespace: sandbox.namespace });
  const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp);
  const lastState = { terminated: { exitCode: 137, reason: 'OOMKilled', finishedAt: new Date(at).toISOString() } };
  const [status] = pod.status.containerStatuses;
  await sandbox.api.patchStatus(pod, { containerStatuses: [{ ...status, restartCount: 1, lastState }] });
}

test.concurrent('a soak is recorded, and counts only for what soaked', async ({ sandbox }) => {
  const green = async (commit: string, ...flags: string[]) =>
    (await sandbox.succeed(command('apply', commit, ...flags))).json.green;
  staging(sandbox, '2s', 'shop/api:1');
  expect(await green('c1')).toEqual({ isGreen: true, soakedMs: 2000 });
  expect(await isRecordedGreen(sandbox, 'c1')).toBe(true);
  expect(await isRecordedGreen(sandbox, 'c2')).toBe(false);
  expect(await isRecordedGreen(sandbox, 'c1', '--image', 'shop/api=shop/api:2')).toBe(false);

  // Neither a rerun nor a commit that changes nothing soaks again. A longer soak and a new image do.
  expect(await green('c1')).toEqual({ isGreen: true, soakedMs: 0 });
  expect(await green('c2')).toEqual({ isGreen: true, soakedMs: 0 });
  staging(sandbox, '1h', 'shop/api:1');
  expect(await isRecordedGreen(sandbox, 'c2')).toBe(false);
  staging(sandbox, '2s', 'shop/api:1');
  expect(await green('c2', '--image', 'shop/api=shop/api:2')).toEqual({ isGreen: true, soakedMs: 2000 });

  // A container that has just restarted may be in a crash loop.
  await crashAndRecover(sandbox, Date.now() + 60_000);
  expect(await green('c2')).toEqual({ isGreen: true, soakedMs: 2000 });

  staging(sandbox, '2s', 'shop/api:1', 'b');
  expect(await green('c3', '--only', 'settings')).toMatchObject({
    cause: 'partial',
    reason: expect.stringContaining('app'),
  });
  expect(await green('c3')).toEqual({ isGreen: true, soakedMs: 2000 });

  // What a run without a commit has changed is at no commit, whatever was deployed before.
  staging(sandbox, '0', 'shop/api:1', 'from a laptop');
  await sandbox.succeed(['apply', '-e', 'staging', '--sync']);
  staging(sandbox, '0', 'shop/api:1', 'b');
  expect(await green('c3', '--only', 'app')).toMatchObject({ cause: 'partial' });
  expect(await green('c3', '--only', 'settings')).toEqual({ isGreen: true, soakedMs: 0 });

  // An object that the run does not select counts too.
  await sandbox.api.delete(sandbox.placed(configMap('settings')));
  const { code, json } = await sandbox.tazuna(command('apply', 'c3', '--only', 'app'));
  expect([code, json.error.message]).toEqual([1, expect.stringMatching(/not green: .*settings: it no longer exists/)]);
  expect(json.rollbackTargets).toBeUndefined();
});

test.concurrent('a crash during the soak fails the run, and the rollback holds up what follows', async ({
  sandbox,
}) => {
  staging(sandbox, '0', 'shop/api:1');
  await sandbox.succeed(command('apply', 'c1'));
  staging(sandbox, '1h', 'shop/api:2');
  const run = sandbox.spawn(command('apply', 'c2', '--auto-rollback'));
  await run.printed(SOAKING);
  await crashAndRecover(sandbox);

  const { code, json } = await run.done;
  expect(code).toBe(1);
  expect(json).toMatchObject({
    outcome: 'failed',
    green: { isGreen: false, cause: 'unhealthy' },
    error: { code: 'not-green', message: expect.stringMatching(/api: pod api-.*: it restarted \(OOMKilled\)/) },
    rollbacks: [{ manifest: 'app', toRevision: 1 }],
    held: ['app'],
  });
  expect((await sandbox.live(deployment('api'))).spec.template.spec.containers[0].image).toBe('shop/api:1');

  const next = await sandbox.tazuna(command('apply', 'c3'));
  expect([next.code, next.json.error.message]).toEqual([1, 'staging is not green: held after a rollback: app']);
});

test.concurrent('a soak that is killed, cancelled or overtaken does not count', async ({ sandbox }) => {
  const soaking = async (commit: string) => {
    const run = sandbox.spawn(command('apply', commit));
    await run.printed(SOAKING);
    return run;
  };
  staging(sandbox, '1h', 'shop/api:1');
  const killed = await soaking('c1');
  killed.child.kill('SIGKILL');
  await killed.done;
  expect(await isRecordedGreen(sandbox, 'c1')).toBe(false);

  // The rerun finds the lock free and nothing to change, and soaks from the start.
  const cancelled = await soaking('c1');
  cancelled.child.kill('SIGTERM');
  expect((await cancelled.done).json).toMatchObject({ outcome: 'cancelled', green: { cause: 'unfinished' } });

  const overtaken = { outcome: 'failed', green: { cause: 'overtaken' }, rollbacks: [] };
  const older = await soaking('c1');
  staging(sandbox, '1h', 'shop/api:2');
  const newer = await soaking('c2');
  expect((await older.done).json).toMatchObject(overtaken);
  await sandbox.succeed(['rollback', 'app', '-e', 'staging']);
  expect((await newer.done).json).toMatchObject(overtaken);
  expect(await isRecordedGreen(sandbox, 'c2')).toBe(false);
});

test.concurrent('status shows what is deployed where, and what a rollback must undo', async ({ sandbox }) => {
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /./, fault: { status: 401 } });
  const contexts = [{ context: 'one' }, { context: 'two' }, { context: 'down', server: proxy.url }];
  const env = { KUBECONFIG: contexts.map((each) => sandbox.writeKubeconfig(each)).join(delimiter) };
  const version = (value: string) =>
    sandbox.project({
      stateNamespace: `${sandbox.stateNamespace}-{{ .Environment }}`,
      environments: { a: { context: 'one' }, b: { context: 'two', after: ['a'] }, c: { context: 'down' } },
      manifests: [
        {
          ...sandbox.kustomization('app', [deployment(`api-\${ENV}`, { image: `shop/api:${value}` })]),
          substitute: { ENV: '{{ .Environment }}' },
        },
      ],
    });
  const apply = (environment: string, commit: string, ...flags: string[]) =>
    sandbox.succeed(['apply', '--sync', '-e', environment, '--commit', commit, ...flags], { env });
  const choices = async () => {
    const { json } = await sandbox.succeed(['status', '--environments', '*,!c', '-o', 'json'], { env });
    return chooseFleetRollback(json.targets, 'app', 'run-1');
  };
  version('1');
  await Promise.all([apply('a', 'c1'), apply('b', 'c1')]);
  version('2');
  const { stdout } = await apply('a', 'c2', '--actor', 'ci', '--pull-request', '12', '--approver', 'ann,bo');
  expect(stdout).toMatch(/\nGreen\.\n$/);
  const history = await sandbox.succeed(['history', 'app', '-e', 'a'], { env });
  expect(history.stdout).toContain('pull request #12; approved by ann, bo');

  const status = await sandbox.tazuna(['status', '--environments', '*'], { env });
  expect(status.code).toBe(1);
  expect(status.stdout).toMatch(/^a +one +c2 +healthy, green +\S+Z +ci +#12 +ann, bo +shop\/api:2$/m);
  expect(status.stdout).toMatch(/^b +two +c1 +healthy, green .* shop\/api:1$/m);
  expect(status.stdout).toMatch(/^c +down +- +unknown /m);
  expect(status.stdout).toMatch(/^c: .*does not accept the credentials/m);

  expect(await choices()).toEqual({
    commit: 'c2',
    choices: [{ action: 'roll-back', revision: 1 }, { action: 'unchanged' }],
  });
  await sandbox.succeed(['rollback', 'app', '1', '-e', 'a', '--run-id', 'run-1'], { env });
  expect(await choices()).toEqual({ commit: 'c2', choices: [{ action: 'done' }, { action: 'unchanged' }] });
  const row = await sandbox.succeed(['status', '--summary', '-e', 'a', '-o', 'markdown'], { env });
  expect(row.stdout).toContain('| a | `one` | `c2` | healthy, held, not green |');

  // A context that is given wins over the environment's.
  const given = await sandbox.succeed(['plan', '-e', 'c', '--context', 'two', '-o', 'json'], { env });
  expect(given.json.target.context).toBe('two');
});
