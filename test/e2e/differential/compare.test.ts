// The intended differences must not hide any other.
import { expect, test } from 'vitest';
import { configMap } from '../../support/objects.ts';
import { compare } from './compare.ts';
import type { Step } from './history.ts';

const UPGRADE: Step = { action: 'upgrade', chart: { crds: [], templates: [configMap('one')] } };
const FAILED: Step = { ...UPGRADE, fails: 'post' };
const stored = (more = {}) => ({ labels: {}, annotations: {}, data: { a: '' }, recreated: false, ...more });
const kept = stored({ annotations: { 'helm.sh/resource-policy': 'keep' } });
const withObjects = (objects) => ({ objects: { 'ConfigMap/one': stored(), ...objects } });
const seen = (more = {}) => ({
  succeeded: true,
  output: '',
  deployed: ['2'],
  order: ['write a', 'write b', 'delete b', 'delete a', 'write objects', 'write c'],
  ...withObjects({}),
  ...more,
});
const inOrder = (events: string) => ({ order: events.split(', ') });

test('passes over the order of hook deletions, the number of ordinary writes and a late prune', () => {
  const here = inOrder('write a, write b, delete a, delete b, write objects, write objects, write c, delete objects');

  expect(compare(seen(), seen(here), UPGRADE, [])).toEqual([]);
});

test.for([
  { fault: 'a failed run', here: { succeeded: false } },
  { fault: 'another revision', here: { deployed: ['1'] } },
  { fault: 'swapped hooks', here: inOrder('write b, write a, delete b, delete a, write objects, write c') },
  { fault: 'a hook deleted early', here: inOrder('write a, delete a, write b, delete b, write objects, write c') },
  { fault: 'a post- hook run early', here: inOrder('write a, write b, delete b, delete a, write c, write objects') },
  {
    fault: 'an early prune',
    here: inOrder('write a, write b, delete b, delete a, write objects, delete objects, write c'),
  },
  { fault: 'a dropped key', here: withObjects({ 'ConfigMap/one': stored({ data: {} }) }) },
  { fault: 'a recreated object', here: withObjects({ 'ConfigMap/one': stored({ recreated: true }) }) },
  { fault: 'an object that is not pruned', here: withObjects({ 'ConfigMap/two': stored() }) },
  { fault: 'a lost object, after a failure', here: { objects: {} }, earlier: [FAILED] },
  { fault: 'a lost kept object, after a failure', helm: withObjects({ 'ConfigMap/two': kept }), earlier: [FAILED] },
])('reports $fault', ({ helm, here, earlier = [] }) => {
  expect(compare(seen(helm), seen(here), UPGRADE, earlier)).toHaveLength(1);
});
