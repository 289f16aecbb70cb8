import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { claim, configMap, crd, deployment, object } from '../../support/objects.ts';
import { offered } from '../../upgrade/site.ts';
import { actionsIn, apply, notesIn, plan, SYNC, source } from './plans.ts';

const annotated = (item, annotations) => ({ ...item, metadata: { ...item.metadata, annotations } });

describe.concurrent('a delete policy', () => {
  test('does not recreate a CRD whose objects stay', async ({ sandbox }) => {
    const group = `${sandbox.unique('stay')}.example.com`;
    const widget = object(`${group}/v1`, 'Widget', 'one', {}, { spec: { size: 1 } });
    const release = (version: string) =>
      source(sandbox, [
        annotated(crd(group, 'Widget'), { 'werf.io/delete-policy': 'before-creation', version }),
        widget,
      ]);
    release('v1');
    await apply(sandbox);
    const { uid } = (await sandbox.live(widget)).metadata;

    release('v2');
    const applied = await apply(sandbox, '--allow-destructive');

    expect((await sandbox.live(widget))?.metadata.uid).toBe(uid);
    expect(notesIn(applied.plan)).toMatch(/updated and not recreated, because it holds Widget \S*one/);
    expect(actionsIn(await plan(sandbox))).toEqual([]);
  });

  test('recreates a CRD whose kind changes, and creates its objects again', async ({ sandbox }) => {
    const group = `${sandbox.unique('kind')}.example.com`;
    const release = (kind: string) => {
      const definition = crd(group, 'Widget');
      definition.spec.names.kind = kind;
      const policy = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
      source(sandbox, [annotated(definition, policy), object(`${group}/v1`, kind, 'one')]);
    };
    release('Widget');
    await apply(sandbox);

    release('Gadget');
    await apply(sandbox, '--allow-destructive');

    expect(actionsIn(await plan(sandbox))).toEqual([]);
  });

  test('is stopped by the annotation that the destructive gate advises', async ({ sandbox }) => {
    const hook = { 'helm.sh/hook': 'pre-install,pre-upgrade', 'helm.sh/resource-policy': 'keep' };
    const data = annotated(claim('data'), hook);
    source(sandbox, [data, configMap('settings', { mode: 'one' })]);
    await apply(sandbox);
    const { uid } = (await sandbox.live(data)).metadata;
    source(sandbox, [data, configMap('settings', { mode: 'two' })]);

    const { remedy } = (await sandbox.tazuna(['apply', ...SYNC])).json.error;
    const [, key, value] = /annotate it with (\S+): (\S+)\.$/.exec(remedy) ?? [];
    source(sandbox, [annotated(data, { ...hook, [key]: value }), configMap('settings', { mode: 'two' })]);
    await apply(sandbox);

    expect((await sandbox.live(data)).metadata.uid).toBe(uid);
  });
});

test.concurrent('prunes an object whose API version the same run stops serving', async ({ sandbox }) => {
  const group = `${sandbox.unique('versions')}.example.com`;
  const definition = crd(group, 'Widget');
  const [v1] = definition.spec.versions;
  source(sandbox, [definition, object(`${group}/v1`, 'Widget', 'old')]);
  await apply(sandbox);
  definition.spec.versions = [
    { ...v1, served: false, storage: false },
    { ...v1, name: 'v2' },
  ];
  source(sandbox, [definition, object(`${group}/v2`, 'Widget', 'new')]);

  await apply(sandbox);

  expect((await sandbox.kubectl(['get', `widgets.v2.${group}`, '-o', 'name'])).trim()).toBe(`widget.${group}/new`);
});

describe.concurrent('a field that outlives its removal from the source', () => {
  test('is reported for as long as another manager sets it', async ({ sandbox }) => {
    source(sandbox, [configMap('settings', { mode: 'one', debug: 'on' })]);
    await apply(sandbox);
    const theirs = JSON.stringify(sandbox.placed(configMap('settings', { debug: 'on' })));
    await sandbox.kubectl(['apply', '--server-side', '--field-manager=other', '-f', '-'], theirs);
    const next = [configMap('settings', { mode: 'two' })];
    source(sandbox, next);

    const stays = /another manager also sets it: \S*debug \(other\)/;
    expect(notesIn((await apply(sandbox)).plan)).toMatch(stays);
    expect(notesIn(await plan(sandbox))).toMatch(stays);
    source(sandbox, next, { ignoreFields: [{ kind: 'ConfigMap', paths: ['data.debug'] }] });
    expect(notesIn(await plan(sandbox))).not.toMatch(stays);
  });

  test('is reported under an upgrade policy', async ({ sandbox }) => {
    const web = (podSpec) => deployment('web', { replicas: 0, podSpec });
    source(sandbox, [web({ serviceAccountName: 'old', dnsPolicy: 'ClusterFirst' })], { upgradePolicy: {} });
    await apply(sandbox);
    source(sandbox, [web({})], { upgradePolicy: {} });
    const accept = offered((await plan(sandbox)).manifests[0]);
    source(sandbox, [web({})], { upgradePolicy: { accept } });

    const notes = notesIn(await plan(sandbox));

    expect(notes).toMatch(/keeps the old value of \S*serviceAccountName/);
    expect(notes).not.toContain('dnsPolicy');
  });
});
