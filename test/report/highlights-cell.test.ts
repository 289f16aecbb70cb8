import { expect, it } from 'vitest';
import type { JsonMap } from '../../src/base/json.ts';
import type { KubeObject } from '../../src/objects/object.ts';
import { highlightsOf } from '../../src/plan/review/diff/highlights.ts';
import { planMarkdown } from '../../src/report/markdown/plan.ts';
import * as sample from './samples.ts';

function cellOf(...sides: [KubeObject | undefined, KubeObject][]) {
  const changes = sides.map(([before, after]) =>
    sample.change(before ? 'update' : 'create', after, { highlights: highlightsOf(before, after) }),
  );
  const comment = planMarkdown(sample.planOf([sample.manifest('app', changes)]), { limit: 65_536 });
  return /^\| app .*\| (.*) \|$/m.exec(comment)?.[1].split('<br>');
}

const running = (name: string, image: string) => ({ ...sample.deployment({ image }), metadata: { name } });
const bump = (name: string, to = 'api:2'): [KubeObject, KubeObject] => [running(name, 'api:1'), running(name, to)];
const rbac = (kind: string, name: string, fields: JsonMap) =>
  sample.object('rbac.authorization.k8s.io/v1', kind, name, fields);

it('tells of one image bump once, so that another is seen', () => {
  expect(cellOf(...[...'abcdef'].map((name) => bump(name)), bump('odd', 'api:3'))).toEqual([
    '`a`, `b` and 4 more: image 1 → 2',
    '`odd` image 1 → 3',
  ]);
});

it('tells of the versions that a CRD drops, and of a new stored one', () => {
  const crd = (...versions: JsonMap[]) =>
    sample.object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things', { spec: { versions } });
  const version = (name: string, storage = false, served = true) => ({ name, storage, served });
  const old = [version('v1alpha1'), version('v1beta1', true), version('v1')];

  expect(cellOf([crd(...old), crd(version('v1beta1', false, false), version('v1', true))])).toEqual([
    'CustomResourceDefinition `things` stops serving v1alpha1, v1beta1; stored version v1beta1 → v1',
  ]);
  expect(highlightsOf(crd(...old), crd(...old, version('v2')))).toEqual([]);
});

it('puts a grant of cluster-admin before any number of broad roles', () => {
  const roles = [...'abcdef'].map((name) =>
    rbac('ClusterRole', name, { rules: [{ apiGroups: [name], resources: ['*'], verbs: ['*'] }] }),
  );
  const roleRef = { kind: 'ClusterRole', name: 'cluster-admin' };
  const admin = rbac('ClusterRoleBinding', 'root', { roleRef, subjects: [{ kind: 'User', name: 'bot' }] });
  const creates = [...roles, admin].map((each): [undefined, KubeObject] => [undefined, each]);

  expect(cellOf(...creates)?.[0]).toContain('`root`');
});

it('shortens the digest of a new image', () => {
  expect(cellOf([undefined, running('a', `api:1@sha256:${'f'.repeat(64)}`)])?.[0]).toMatch(/sha256:f{12}\b/);
});
