import { expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/kube-error.ts';
import { formatPath } from '../../../src/objects/field-path.ts';
import { predecessorsOf } from '../../../src/objects/ownership.ts';
import { findBlockingFields } from '../../../src/plan/changes/dry-run/blocking-fields.ts';
import { discardedFields } from '../../../src/plan/changes/dry-run/ignored-changes.ts';
import { immutableFieldsOf } from '../../../src/plan/changes/dry-run/immutable-fields.ts';
import { errorMarkdown } from '../../../src/report/markdown/error.ts';
import { job, object, service } from '../../support/objects.ts';

const stale = ['spec.a.x', 'spec.a.y', 'spec.a.z', 'spec.b.x'].map((id) => ({ id, path: id.split('.'), value: 1 }));

test.each([
  ['the named field', 'spec.a.y', ['spec.a.y'], ['spec.a.y']],
  ['fields beside it', 'spec.a.new', ['spec.a.x', 'spec.a.z'], ['spec.a.x', 'spec.a.z']],
  ['a field inside it', 'spec', ['spec.b.x'], ['spec.b.x']],
  ['no field further away', 'spec.a.new', ['spec.b.x'], undefined],
  ['nothing when the source itself is invalid', 'spec.a.new', ['spec.a.new'], undefined],
])('a refusal removes %s', async (_, field, blocking, expected) => {
  const found = await findBlockingFields(stale, async (removed) =>
    blocking.every((id) => removed.some((leftover) => leftover.id === id))
      ? undefined
      : new KubeError('rejected', 'invalid', { fields: [field] }),
  );
  expect(found?.map(({ id }) => id)).toEqual(expected);
});

test('a field that the server drops is reported, unless its value is zero', () => {
  const body = service('web', {}, { alpha: 'on', publishNotReadyAddresses: false, externalIPs: [], clusterIP: '' });
  expect(discardedFields(body, service('web')).map(formatPath)).toEqual(['spec.alpha']);
});

test.each([
  ['spec.template', 'spec.template.spec.containers[name=main].image'],
  ['spec.selector', 'spec.selector'],
])('a refusal of %s names %s', (field, expected) => {
  const [live, preview] = [job('task', { image: 'a' }), job('task', { image: 'b', spec: { parallelism: 2 } })];
  const rejection = new KubeError('immutable', 'immutable', { fields: [field] });
  expect(immutableFieldsOf({ ref: live, live, preview, dryRun: rejection })).toEqual([expected]);
});

test.each([
  ['helm-controller', 'Update', 'Deployment', true],
  ['helm-controller', 'Update', 'HelmRelease', false],
  ['kustomize-controller', 'Update', 'Kustomization', false],
  ['kustomize-controller', 'Apply', 'Kustomization', true],
  ['argocd-application-controller', 'Update', 'Application', false],
  ['argocd-controller', 'Update', 'Application', true],
])('%s with an %s of a %s is taken over: %s', (manager, operation, kind, expected) => {
  const live = object('example.com/v1', kind, 'a');
  live.metadata.managedFields = [{ manager, operation }];
  expect(predecessorsOf(live, 'tazuna').names.includes(manager)).toBe(expected);
});

test('the comment shows the diff of a refused change', () => {
  const problems = [{ severity: 'error' as const, message: 'immutable', diff: '-a: 1\n+a: 2\n' }];
  const text = errorMarkdown({ code: 'plan', message: 'failed', problems }, { title: 'Plan', limit: 10_000 });
  expect(text).toContain('  ```diff\n  -a: 1\n  +a: 2\n  ```');
});
