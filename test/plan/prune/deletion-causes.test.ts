import { expect, test } from 'vitest';
import { Deleter } from '../../../src/apply/deleter.ts';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';
import { deletionCausesOf } from '../../../src/plan/prune/deletion-causes.ts';
import type { Loose } from '../../support/api.ts';
import { change, manifestPlan, resource, UNINSTALL } from '../plans.ts';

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

const sameName = (action, text, annotations) => change(action, resource(text, annotations), { sharesName: true });
const HOOK = { 'helm.sh/hook': 'pre-upgrade' };
const plain = sameName('create', 'ConfigMap a', {});

test.each([
  ['a hook after a plain object', sameName('create', 'ConfigMap a', HOOK), plain, ['recreate']],
  ['a hook after an unchanged one', sameName('create', 'ConfigMap a', HOOK), { ...plain, action: 'unchanged' }, []],
  ['a hook beside another name', sameName('create', 'ConfigMap b', HOOK), plain, []],
  ['an unchanged hook', sameName('unchanged', 'ConfigMap a', HOOK), plain, []],
  ['a plain object', plain, sameName('create', 'ConfigMap a', HOOK), []],
  ['a Namespace hook', sameName('create', 'Namespace n', HOOK), sameName('create', 'Namespace n', {}), []],
])('with a shared name, %s', (_title, object, other, causes) => {
  expect(deletionCausesOf(object, manifestPlan([other, object]))).toEqual(causes);
});

const deployed = change('update', resource('ConfigMap a'));

test.each([
  ['an unlisted object', deployed, {}, ['uninstall']],
  ['a listed one that is pruned', deployed, { carried: [deployed.ref], deletions: [deployed] }, ['uninstall']],
  ['a listed one that is not', deployed, { carried: [deployed.ref] }, []],
  [
    'a listed one that it creates',
    change('create', resource('ConfigMap a')),
    { carried: [deployed.ref] },
    ['uninstall'],
  ],
  ['a kept one', change('update', resource('ConfigMap a', { 'helm.sh/resource-policy': 'keep' })), {}, []],
  ['one that does not exist', { ...deployed, action: 'unchanged', live: undefined }, {}, []],
  ['anything, while suspended', deployed, { status: 'held' }, []],
])('an uninstall that deploys %s', (_title, object, more, causes) => {
  expect(deletionCausesOf(object, manifestPlan([object], { ...UNINSTALL, ...more }))).toEqual(causes);
});
