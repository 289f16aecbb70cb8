import { expect, test } from 'vitest';
import { Deleter } from '../../../src/apply/deleter.ts';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';
import { deletionCausesOf } from '../../../src/plan/prune/deletion-causes.ts';
import type { Loose } from '../../support/api.ts';

const ref = { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' };
const upgrade: Loose = { status: 'deploy', deployType: 'upgrade', carried: [], deletions: [], objects: [] };

function planned(action, policy, more = {}): Loose {
  const { directives } = parseAnnotations(ref, { 'werf.io/delete-policy': policy, ...more });
  return { id: 'a', ref, action, directives, live: action === 'create' ? undefined : { metadata: { uid: '1' } } };
}
const TWICE = { 'werf.io/deploy-on': 'pre-upgrade,post-upgrade' };
const only = (policy) => ({ 'werf.io/resource-policy': policy });

test.each([
  ['update', '', {}, []],
  ['delete', 'failed', {}, ['prune']],
  ['create', 'succeeded,failed', {}, ['succeeded', 'failed']],
  ['create', 'succeeded,failed', only('keep'), []],
  ['unchanged', 'succeeded', {}, ['succeeded']],
  ['unchanged', 'succeeded', only('skip-update'), []],
  ['recreate', 'before-creation', TWICE, ['recreate', 'next-stage']],
  ['create', 'before-creation', { ...TWICE, ...only('skip-recreate') }, []],
  ['update', 'succeeded', { ...TWICE, ...only('keep') }, []],
])('%s with delete-policy %j and %j is deleted for %j', (action, policy, more, causes) => {
  expect(deletionCausesOf(planned(action, policy, more), upgrade)).toEqual(causes);
});

test('a hook that runs in two stages replaces a hook of its name in the second one too', () => {
  const hook = (events) => ({ ...planned('create', 'succeeded', { 'helm.sh/hook': events }), sharesName: true });
  const objects = [hook('pre-upgrade,post-upgrade'), hook('post-upgrade')];
  expect(deletionCausesOf(objects[0], { ...upgrade, objects })).toEqual(['recreate', 'next-stage', 'succeeded']);
});

test('a manifest that does not deploy deletes nothing', () => {
  expect(deletionCausesOf(planned('unchanged', 'succeeded'), { ...upgrade, status: 'unchanged' })).toEqual([]);
});

test('the executor refuses a deletion that the plan does not list', async () => {
  const object = planned('update', 'failed');
  const deleting = new Deleter().delete(
    { object, manifest: upgrade, cause: 'succeeded', target: object.live },
    {} as Loose,
  );
  await expect(deleting).rejects.toThrow('the plan does not list the deletion of ConfigMap a');
});
