import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { crd, deployment, job, namespace, object, secret } from '../../support/objects.ts';

const WARN = { labels: { 'pod-security.kubernetes.io/warn': 'baseline' } };
const warningsOf = (plan: Loose) =>
  plan.notes.filter(({ topic }: Loose) => topic === 'server-warning').map(({ message }: Loose) => message);
const count = (text: string, part: string) => text.split(part).length - 1;

test.concurrent('the warnings of a create, an update and a recreate are shown once, redacted', async ({ sandbox }) => {
  const group = `${sandbox.id}.example.com`;
  const widgets = crd(group, 'Widget');
  Object.assign(widgets.spec.versions[0], { deprecated: true, deprecationWarning: 'ends, says correct-horse-battery' });
  await sandbox.api.define(widgets);
  const annotations = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
  const deploy = (objects: unknown[]) => sandbox.project({ manifests: [sandbox.kustomization('app', objects)] });
  deploy([deployment('web'), job('task', { annotations })]);
  await sandbox.succeed(['apply']);
  await sandbox.api.patch(namespace(sandbox.namespace), { metadata: WARN });
  deploy([
    deployment('web', { podSpec: { hostPID: true } }),
    job('task', { annotations, podSpec: { hostIPC: true } }),
    secret('db', { password: 'correct-horse-battery' }),
    ...['a', 'b'].map((name) => object(`${group}/v1`, 'Widget', name)),
  ]);

  const plan = await sandbox.succeed(['plan', '--output', 'json']);
  const applied = await sandbox.succeed(['apply']);

  expect(warningsOf(plan.json).sort()).toEqual([
    expect.stringMatching(/^Deployment \S+\/web: would violate PodSecurity .*hostPID/),
    expect.stringMatching(/^Job \S+\/task: would violate PodSecurity .*hostIPC/),
    expect.stringMatching(/^Widget \S+\/a, Widget \S+\/b: ends, says /),
  ]);
  for (const { output } of [plan, applied]) {
    expect([count(output, 'would violate'), count(output, 'ends, says'), count(output, 'horse')]).toEqual([2, 1, 0]);
  }
});

test.concurrent('a warning that only the real write gives is in the result', async ({ sandbox }) => {
  const name = sandbox.unique('new');
  sandbox.write({
    'all.yaml': [namespace(name, WARN), deployment('web', { namespace: name, podSpec: { hostPID: true } })],
  });
  sandbox.project({ manifests: [{ name: 'app', type: 'yaml', path: 'all.yaml' }] });

  const { json, stderr } = await sandbox.succeed(['apply', '--output', 'json']);

  const reason = expect.stringContaining('would violate PodSecurity');
  expect(json.serverWarnings).toMatchObject([{ manifest: 'app', object: { kind: 'Deployment', name: 'web' }, reason }]);
  expect(warningsOf(json.plan)).toEqual([reason]);
  expect(stderr).not.toContain('would violate');
});
