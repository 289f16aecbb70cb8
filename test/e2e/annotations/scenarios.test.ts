// The everyday uses of Nelm's annotations, each on a chart, through the bundle.
import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import {
  claim,
  configMap,
  crd,
  daemonSet,
  deployment,
  job,
  object,
  secret,
  statefulSet,
} from '../../support/objects.ts';
import { DESTROY, DESTROY_ENV, openGate, stepsOf, writeLog } from './observe.ts';

describe.concurrent('everyday uses', () => {
  test('a migration Job finishes before the application starts, on every deploy', async ({ sandbox }) => {
    const migrate = job('shop-db-migrate', {
      annotations: { 'werf.io/delete-policy': 'before-creation' },
      image: 'testbed/gated:migrated',
      logs: ['adding column'],
    });
    const annotations = { 'werf.io/deploy-dependency-migrate': 'state=ready,kind=Job,name=db-migrate' };
    const release = (image: string) =>
      sandbox.project({
        manifests: [sandbox.chart('shop', [deployment('shop-app', { annotations, image }), migrate])],
      });
    const writes = writeLog(sandbox);

    release('app:1');
    const install = sandbox.spawn(['apply']);
    await install.printed('adding column');
    expect(await writes()).toEqual(['patch jobs/shop-db-migrate']);
    await openGate(sandbox, 'migrated');
    expect(await install.done).toMatchObject({ code: 0 });
    expect(await writes()).toEqual(['patch deployments/shop-app']);
    expect((await sandbox.live(deployment('shop-app'))).status.availableReplicas).toBe(1);

    release('app:2');
    await sandbox.succeed(['apply']);
    expect(await writes()).toEqual([
      'delete jobs/shop-db-migrate',
      'patch jobs/shop-db-migrate',
      'patch deployments/shop-app',
    ]);
  });

  test('a kept claim survives both its removal from the chart and a destroy', async ({ sandbox }) => {
    const kept = (name: string) => claim(name, { annotations: { 'helm.sh/resource-policy': 'keep' } });
    const objects = [kept('removed'), configMap('plain-removed'), kept('data'), configMap('plain')];
    const present = async () => Promise.all(objects.map(async (each) => (await sandbox.live(each)) !== undefined));
    sandbox.project({ manifests: [sandbox.chart('db', objects)] });
    await sandbox.succeed(['apply']);

    sandbox.chart('db', objects.slice(2));
    await sandbox.succeed(['apply']);
    expect(await present()).toEqual([true, false, true, true]);
    await sandbox.succeed(DESTROY, DESTROY_ENV);
    expect(await present()).toEqual([true, false, true, false]);
  });

  test("a Secret that anyone owns is shared by two projects, and outlives one's destroy", async ({ sandbox }) => {
    const shared = secret(
      'shared-tls',
      { key: 'private-key-bytes' },
      { annotations: { 'werf.io/ownership': 'anyone' } },
    );
    for (const name of ['first', 'second']) {
      const manifests = [sandbox.chart(name, [shared, configMap(name)])];
      sandbox.project({ manifests, stateNamespace: sandbox.unique(name) }, { metadata: { name } });
      await sandbox.succeed(['apply']);
    }
    await sandbox.succeed(DESTROY, DESTROY_ENV);
    expect(await sandbox.live(configMap('second'))).toBeUndefined();
    expect((await sandbox.live(shared)).metadata.annotations).toEqual({ 'werf.io/ownership': 'anyone' });
  });

  test("an application waits until an operator's object is present and ready", async ({ sandbox }) => {
    const group = `${sandbox.id}.example.com`;
    await sandbox.api.define(crd(group, 'Certificate'));
    const app = deployment('app', {
      annotations: {
        'cert.external-dependency.werf.io/resource': `certificates.v1.${group}/app-tls`,
        'cert.external-dependency.werf.io/name': 'default',
      },
    });
    sandbox.project({ manifests: [sandbox.chart('app', [app])] });
    const certificate = object(`${group}/v1`, 'Certificate', 'app-tls', { namespace: 'default' });
    const report = (status: string) =>
      sandbox.api.patchStatus(certificate, { conditions: [{ type: 'Ready', status }] });

    const apply = sandbox.spawn(['apply']);
    await apply.printed('Certificate default/app-tls: it does not exist yet');
    // As with a real operator, the object exists for a moment before it has a status.
    await sandbox.api.apply(certificate);
    await report('False');
    await apply.printed('Ready is False');
    expect(await sandbox.live(app)).toBeUndefined();
    await report('True');
    expect(await apply.done).toMatchObject({ code: 0 });
    expect(await sandbox.live(app)).toBeDefined();
  });

  test('a broken component that is not critical does not fail the deploy', async ({ sandbox }) => {
    const ignored = { 'werf.io/fail-mode': 'IgnoreAndContinueDeployProcess' };
    const unawaited = { ...ignored, 'werf.io/track-termination-mode': 'NonBlocking' };
    const objects = [
      daemonSet('metrics-agent', { annotations: unawaited, image: 'testbed/never-ready' }),
      daemonSet('log-agent', { annotations: ignored, image: 'testbed/crash' }),
      deployment('app', { annotations: { 'werf.io/weight': '1' } }),
    ];
    sandbox.project({ manifests: [sandbox.chart('app', objects)] });
    const { json } = await sandbox.succeed(['apply', '--output', 'json']);
    expect(stepsOf(json).filter((step) => step.startsWith('wait'))).toEqual([
      'wait log-agent: ignored',
      'wait app: done',
    ]);
    expect((await sandbox.live(objects[0])).status.numberReady).toBe(0);
  });

  test('an install-only Job runs once, and an upgrade deletes it unless anyone owns it', async ({ sandbox }) => {
    const onInstall = { 'werf.io/deploy-on': 'install' };
    const jobs = [
      job('init-data', { annotations: { ...onInstall, 'werf.io/ownership': 'anyone' } }),
      job('init-owned', { annotations: onInstall }),
      job('init-rescued', { annotations: onInstall }),
    ];
    const release = (version: string) =>
      sandbox.project({ manifests: [sandbox.chart('app', [...jobs, configMap('app', { version })])] });
    const writes = writeLog(sandbox);
    release('1');
    await sandbox.succeed(['apply']);
    expect((await writes()).sort()).toEqual([
      'patch configmaps/app',
      ...jobs.map(({ metadata }) => `patch jobs/${metadata.name}`),
    ]);

    jobs[2].metadata.annotations = jobs[0].metadata.annotations;
    release('2');
    await sandbox.succeed(['apply']);
    expect(await writes()).toEqual(['patch configmaps/app', 'delete jobs/init-owned']);
    expect((await sandbox.live(jobs[0])).status.succeeded).toBe(1);
  });

  test('a slow starter gets its restarts and its silence, and shows its events', async ({ sandbox }) => {
    const annotations = {
      'werf.io/no-activity-timeout': '20m',
      'werf.io/failures-allowed-per-replica': '3',
      'werf.io/show-service-messages': 'true',
    };
    const tolerant = statefulSet('elasticsearch', { annotations, image: 'testbed/flaky:3' });
    const ignored = { 'werf.io/fail-mode': 'IgnoreAndContinueDeployProcess' };
    const strict = statefulSet('strict', { annotations: ignored, image: 'testbed/flaky:4' });
    const hasty = statefulSet('hasty', {
      annotations: { ...ignored, 'werf.io/no-activity-timeout': '1s' },
      image: 'testbed/never-ready',
    });
    sandbox.project({ manifests: [sandbox.chart('search', [tolerant, strict, hasty])] });

    const { json, stderr } = await sandbox.succeed(['apply', '--output', 'json']);
    expect(stepsOf(json)).toEqual(
      expect.arrayContaining(['wait elasticsearch: done', 'wait strict: ignored', 'wait hasty: ignored']),
    );
    expect(stderr).toContain('event: Warning pod/elasticsearch-0 BackOff');
    expect(stderr).not.toContain('event: Warning pod/strict-0');
    expect(stderr).toContain('hasty showed no activity for 1s');
  });
});
