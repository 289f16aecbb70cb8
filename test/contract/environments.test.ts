import { expect, test } from 'vitest';
import { orderOf, selectEnvironments, wavesOf } from '../../src/contract/environments.ts';

const DECLARED = [
  ...['staging', 'prod-eu', 'prod-us', 'eu/west.1'].map((name) => ({ name })),
  { name: 'preview', preview: true },
];

test.each([
  [['*'], ['staging', 'prod-eu', 'prod-us', 'eu/west.1'], []],
  [['prod-us', 'staging', 'prod-u?'], ['staging', 'prod-us'], []],
  [['!prod-us', 'prod-*'], ['prod-eu'], []],
  [['prod', 'Staging', 'qa-*'], [], ['prod', 'Staging', 'qa-*']],
  [['staging', '!prod-uk', '!'], ['staging'], ['!prod-uk', '!']],
  [['prev*'], [], ['prev*']],
  [['preview'], ['preview'], []],
])('%j selects %j', (patterns, selected, unmatched) => {
  expect(selectEnvironments(DECLARED, patterns)).toEqual({ selected, unmatched });
});

const GRAPH = new Map(Object.entries({ dev: [], qa: [], staging: ['dev'], eu: ['staging', 'qa'], us: ['eu'] }));

test.each([
  ['eu', ['dev', 'qa', 'staging', 'eu'], { waitsFor: ['qa', 'staging'], unselectedAfter: [] }],
  ['us', ['dev', 'us'], { waitsFor: ['dev'], unselectedAfter: ['eu'] }],
  ['staging', ['staging'], { waitsFor: [], unselectedAfter: ['dev'] }],
])('the order of %s among %j', (name, selected, order) => {
  expect(orderOf(GRAPH, selected, name)).toEqual(order);
});

test('an environment comes one wave after the last that it waits for', () => {
  const waves = wavesOf([...GRAPH.keys()].reverse(), (name) => GRAPH.get(name) ?? []);
  expect(waves).toEqual([['qa', 'dev'], ['staging'], ['eu'], ['us']]);
  expect(() => wavesOf(['a'], () => ['a'])).toThrow('cycle');
});
