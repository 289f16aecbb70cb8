import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment, job, secret } from '../../support/objects.ts';
import { stepsOf } from './observe.ts';

describe.concurrent('a failing deploy', () => {
  test('says what was applied, what failed and why, and what was not attempted, and prunes nothing', async ({
    sandbox,
  }) => {
    sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('old')])] });
    await sandbox.succeed(['apply']);
    const logs = ['connecting with hunter2-hunter2', 'debug noise', 'panic: no database'];
    sandbox.kustomization('app', [
      secret('db', { password: 'hunter2-hunter2' }),
      deployment('api', { image: 'testbed/crash', logs, annotations: { 'werf.io/log-regex-skip': '^debug' } }),
      configMap('after', {}, { annotations: { 'werf.io/weight': '1' } }),
    ]);

    const { code, json, output } = await sandbox.tazuna(['apply', '--prune', '--output', 'json']);
    expect([code, json.outcome]).toEqual([1, 'failed']);
    expect(stepsOf(json).sort()).toEqual([
      'create after: not-attempted',
      'create api: done',
      'create db: done',
      'delete old: not-attempted',
      'wait api: failed',
    ]);
    expect(json.steps.find(({ outcome }) => outcome === 'failed').diagnosis).toEqual({
      pod: expect.stringMatching(/^api-/),
      container: 'main',
      reason: expect.stringContaining('exit code 1'),
      events: expect.arrayContaining([expect.stringContaining('BackOff')]),
      logs: ['connecting with (hidden)', 'panic: no database'],
    });
    expect(output).not.toContain('hunter2');
    expect(await sandbox.live(configMap('old'))).toBeDefined();
  });

  test('shows a failed hook in the terminal, deletes it if told to, and deploys nothing after it', async ({
    sandbox,
  }) => {
    const annotations = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-failed' };
    const hook = job('migrate', { annotations, image: 'testbed/crash', logs: ['no such table'] });
    sandbox.project({ manifests: [sandbox.chart('app', [hook, configMap('app')])] });

    const { code, stdout } = await sandbox.tazuna(['apply']);
    expect(code).toBe(1);
    for (const part of ['BackoffLimitExceeded', 'migrate-', 'no such table']) expect(stdout).toContain(part);
    expect([await sandbox.live(hook), await sandbox.live(configMap('app'))]).toEqual([undefined, undefined]);
  });

  test('is not excused by fail-mode where another object needs the broken one', async ({ sandbox }) => {
    const lenient = {
      'werf.io/fail-mode': 'IgnoreAndContinueDeployProcess',
      'werf.io/track-termination-mode': 'NonBlocking',
    };
    const dependant = configMap('app', {}, { annotations: { 'werf.io/deploy-dependency-db': 'state=ready,name=db' } });
    sandbox.project({
      manifests: [
        sandbox.kustomization('app', [deployment('db', { annotations: lenient, image: 'testbed/missing' }), dependant]),
      ],
    });
    const { json } = await sandbox.tazuna(['apply', '--output', 'json']);
    expect(stepsOf(json).sort()).toEqual(['create app: not-attempted', 'create db: done', 'wait db: failed']);
  });

  test('stays failed on a rerun that changes nothing, and passes without waiting', async ({ sandbox }) => {
    sandbox.project({
      manifests: [
        sandbox.kustomization('app', [deployment('api', { image: 'testbed/never-ready' })], { timeout: '1s' }),
      ],
    });
    for (const args of [['apply'], ['apply', '--sync']]) {
      const { code, output } = await sandbox.tazuna(args);
      expect([code, output]).toEqual([1, expect.stringContaining('api is not ready after 1s')]);
    }
    await sandbox.succeed(['apply', '--no-wait']);
  });

  test("runs a manifest's tests before the next manifest, and the project's last", async ({ sandbox }) => {
    const target = (name: string) => ({
      resource: { apiVersion: 'v1', kind: 'ConfigMap' },
      namespace: sandbox.namespace,
      name,
    });
    const secondIsAbsent = { type: 'ExistNonExist', existNonExist: { ...target('second'), shouldExist: false } };
    const tests = [
      { type: 'WaitUntil', waitUntil: { ...target('second'), condition: 'object.data.key == "value"' } },
      { type: 'WaitUntil', timeoutSeconds: 2, waitUntil: { ...target('first'), condition: 'size(object.data) > 1' } },
    ];
    const manifests = [
      sandbox.kustomization('first', [configMap('first')], {
        tests: [{ ...secondIsAbsent, minConsecutiveFailureCount: 1 }],
      }),
      sandbox.kustomization('second', [configMap('second')]),
    ];
    sandbox.project({ manifests, tests });

    const { code, json } = await sandbox.tazuna(['apply', '--output', 'json']);
    expect(code).toBe(1);
    expect(stepsOf(json)).toEqual([
      'create first: done',
      'test second: done',
      'create second: done',
      'test second: done',
      'test first: failed',
    ]);
    expect(json.steps.at(-1).error).toContain('did not pass within 2s: the condition is false: size(object.data) > 1');
  });
});
