import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, crd, deployment, object, secret, service } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, plan, source } from './plans.ts';

const drifts = async (sandbox) => (await sandbox.succeed(['state', 'drift', '--output', 'json'])).json.hasDrift;

for (const [title, entry] of [
  ['', {}],
  [', under an upgrade policy', { upgradePolicy: { rules: { k8sResources: ['add', 'update'] } } }],
] as const) {
  test.concurrent(`what a controller fills in outlasts an upgrade and a rollback${title}`, async ({ sandbox }) => {
    const name = sandbox.unique('filled');
    const clientConfig = { caBundle: 'Cg==', service: { namespace: sandbox.namespace, name } };
    // It has no rules, so it is never called.
    const webhook = { name: 'a.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig };
    const guard = (timeoutSeconds) =>
      object(
        'admissionregistration.k8s.io/v1',
        'ValidatingWebhookConfiguration',
        name,
        {},
        { webhooks: [{ ...webhook, timeoutSeconds }] },
      );
    const role = (suffix, meta, body) =>
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', name + suffix, meta, body);
    const aggregated = role(
      '',
      {},
      { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [name]: 'x' } }] }, rules: [] },
    );
    const part = role(
      '-part',
      { labels: { [name]: 'x' } },
      { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] },
    );
    const certificate = secret('certificate', { 'tls.crt': '' });
    const deploy = (timeout) => {
      sandbox.project({ manifests: [sandbox.chart('app', [guard(timeout), aggregated, part, certificate], entry)] });
      return apply(sandbox);
    };
    await deploy(5);
    await eventually('the aggregation', async () => (await sandbox.api.get(aggregated)).rules?.length);
    const caBundle = btoa('the injected authority');
    const { webhooks } = await sandbox.api.get(guard(5));
    webhooks[0].clientConfig.caBundle = caBundle;
    await sandbox.api.patch(guard(5), { webhooks }, 'cainjector');
    await sandbox.api.patch(sandbox.placed(certificate), { data: { 'tls.crt': caBundle } }, 'operator');
    expect(await drifts(sandbox)).toBe(false);

    await deploy(9);
    expect((await sandbox.api.get(guard(9))).webhooks).toMatchObject([
      { timeoutSeconds: 9, clientConfig: { caBundle } },
    ]);
    expect(actionsIn(await plan(sandbox))).toEqual([]);

    await sandbox.succeed(['rollback', 'app']);
    expect((await sandbox.api.get(guard(5))).webhooks).toMatchObject([
      { timeoutSeconds: 5, clientConfig: { caBundle } },
    ]);
    expect((await sandbox.live(certificate)).data).toEqual({ 'tls.crt': caBundle });
    expect(
      (await sandbox.writes()).filter((write) => write.name === name && write.resource === 'clusterroles'),
    ).toHaveLength(1);
  });
}

test.concurrent("a source can empty its own value, and a person's edit of a placeholder is reverted", async ({
  sandbox,
}) => {
  source(sandbox, [configMap('settings', { emptied: 'ours', edited: '', filled: '' })]);
  await apply(sandbox);
  const settings = sandbox.placed(configMap('settings', { emptied: 'ours', filled: 'theirs' }));
  await sandbox.api.apply(settings, 'operator');
  await sandbox.kubectl(['patch', 'configmap', 'settings', '-p', '{"data":{"edited":"by hand"}}']);
  source(sandbox, [configMap('settings', { emptied: '', edited: '', filled: '' })]);

  expect(notesIn(await plan(sandbox))).toContain('data.filled keeps its live value');
  await apply(sandbox);

  expect((await sandbox.live(settings)).data).toEqual({ emptied: '', edited: '', filled: 'theirs' });
});

test.concurrent('a Canary keeps its target scaled down, and selectors stay as their controllers set them', async ({
  sandbox,
}) => {
  const definition = crd('flagger.app', 'Canary');
  await sandbox.api.define(definition);
  const canary = object(
    'flagger.app/v1',
    'Canary',
    'web',
    {},
    { spec: { targetRef: { kind: 'Deployment', name: 'web' } } },
  );
  const deploy = (version) => {
    const labels = { version };
    source(sandbox, [
      deployment('web', { replicas: 1, labels }),
      service('web', { labels }),
      service('stable', { labels }),
      canary,
    ]);
    return apply(sandbox, '--no-wait');
  };
  const patch = (target, spec, manager) => sandbox.api.patch(sandbox.placed(target), { spec }, manager);
  await deploy('1');
  await patch(deployment('web'), { replicas: 0 }, 'flagger');
  await patch(service('web'), { selector: { app: 'web-primary' } }, 'flagger');
  await patch(service('stable'), { selector: { 'rollouts-pod-template-hash': 'abc' } }, 'rollouts-controller');

  await deploy('2');

  expect((await sandbox.live(deployment('web'))).spec.replicas).toBe(0);
  expect((await sandbox.live(service('web'))).spec.selector).toEqual({ app: 'web-primary' });
  expect((await sandbox.live(service('stable'))).spec.selector).toEqual({
    app: 'stable',
    'rollouts-pod-template-hash': 'abc',
  });
  expect(await drifts(sandbox)).toBe(false);
});
