import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, crd, deployment, object, service } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, plan } from './plans.ts';

const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

function widgets(group) {
  const definition = crd(group, 'Widget');
  const properties = {
    values: anything,
    size: { type: 'string' },
    limit: { type: 'string', nullable: true, default: 'x' },
  };
  definition.spec.versions[0].schema.openAPIV3Schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties } },
  };
  return definition;
}

for (const [title, entry] of [
  ['', {}],
  [', under an upgrade policy', { upgradePolicy: { rules: { k8sResources: ['add', 'update', 'delete'] } } }],
] as const) {
  test.concurrent(`nulls and repeated keys are stored as they are meant${title}`, async ({ sandbox }) => {
    const group = `${sandbox.unique('nulls')}.example.com`;
    await sandbox.api.define(widgets(group));
    const widget = (values) => object(`${group}/v1`, 'Widget', 'w', {}, { spec: { values, size: null, limit: null } });
    const blanks = object('v1', 'Secret', 'blanks', {}, { data: { a: null }, stringData: { b: null } });
    const settings = configMap('settings', { PREFIX: null } as never, { labels: { tier: null } } as never);
    const web = deployment('web', { replicas: 0, podSpec: { imagePullSecrets: [{ name: 'a' }, null, { name: 'a' }] } });
    web.spec.template.metadata.creationTimestamp = null;
    Object.assign(web.spec.template.spec.containers[0], {
      resources: null,
      args: ['--prefix', null],
      env: ['info', '$(LEVEL),debug'].map((value) => ({ name: 'LEVEL', value })),
      ports: ['http', 'metrics'].map((name) => ({ name, containerPort: 80 })),
    });
    const front = service('web', {}, { ports: [{ port: 80, targetPort: 'metrics' }] });
    const deploy = (values) => {
      sandbox.project({ manifests: [sandbox.chart('app', [widget(values), blanks, settings, web, front], entry)] });
      return apply(sandbox);
    };
    const first = { cpu: null, memory: '1Gi', probe: { path: '/' }, list: [null] };
    const second = { cpu: '1', memory: null, probe: null, added: null, list: [null] };

    await deploy(first);

    expect((await sandbox.live(widget({}))).spec).toEqual({ values: first, limit: null });
    expect((await sandbox.live(blanks)).data).toEqual({ a: '', b: '' });
    expect(await sandbox.live(settings)).toMatchObject({ data: { PREFIX: '' }, metadata: { labels: { tier: '' } } });
    expect((await sandbox.live(web)).spec.template.spec).toMatchObject({
      imagePullSecrets: [{ name: 'a' }],
      containers: [{ args: ['--prefix', ''], env: [{ value: 'info,debug' }], ports: [{ name: 'http' }] }],
    });
    expect((await sandbox.live(front)).spec.ports[0].targetPort).toBe(80);
    const { json: settled } = await sandbox.succeed(['plan', '--output', 'json']);
    expect(actionsIn(settled)).toEqual([]);
    expect(notesIn(settled)).toContain('env of container main repeats LEVEL');

    await deploy(second);
    expect((await sandbox.live(widget({}))).spec.values).toEqual(second);
    expect((await sandbox.succeed(['state', 'drift', '--output', 'json'])).json.hasDrift).toBe(false);

    await sandbox.succeed(['rollback', 'app']);
    expect((await sandbox.live(widget({}))).spec.values).toEqual(first);
    expect((await plan(sandbox)).manifests[0].status).toBe('held');
  });
}

test.concurrent('an identity that may not read CRDs finds the same schema', async ({ sandbox }) => {
  const group = `${sandbox.unique('nulls')}.example.com`;
  await sandbox.api.define(widgets(group));
  const widget = object(`${group}/v1`, 'Widget', 'w', {}, { spec: { values: { cpu: null }, size: null } });
  sandbox.project({ manifests: [sandbox.chart('app', [widget])] });
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^GET .*customresourcedefinitions/, times: 100, fault: { status: 403 } });
  const env = { KUBECONFIG: proxy.kubeconfig };
  // The OpenAPI document lags behind a new CRD: first it is missing, and then it lacks the kind.
  const document = /^GET \/openapi\/v3\/apis\//;
  proxy.add({ match: document, times: 1, fault: { status: 404 } });
  proxy.add({ match: document, times: 1, fault: { status: 200, body: '{"components":{"schemas":{}}}' } });

  await sandbox.succeed(['apply'], { env });

  expect((await sandbox.live(widget)).spec).toEqual({ values: { cpu: null }, limit: 'x' });

  proxy.add({ match: document, times: 100, fault: { status: 404 } });
  const { code, stderr } = await sandbox.tazuna(['apply'], { env });
  expect(code).toBe(1);
  expect(stderr).toContain(`publishes no schema for Widget (${group}/v1)`);
});
