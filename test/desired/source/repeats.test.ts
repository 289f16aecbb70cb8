import { expect, it } from 'vitest';
import { mergeRepeats } from '../../../src/desired/source/repeats.ts';
import { configMap } from '../../support/objects.ts';

const plain = (by, name = 'shop') => ({ object: configMap('a', { by }), release: { name, namespace: 'ns' } });
const hook = (by) => ({
  ...plain(by),
  object: configMap('a', { by }, { annotations: { 'helm.sh/hook': 'pre-install' } }),
});

it.each([
  ['equal repeats', [plain('1'), plain('1')], ['1'], ['deployed once']],
  ['differing repeats', [plain('1'), plain('2')], ['2'], ['the last one is deployed']],
  ['two releases, for the planner to refuse', [plain('1'), plain('2', 'other')], ['1', '2'], []],
  ['hooks and a plain object', [plain('1'), hook('2'), hook('3')], ['2', '3', '1'], []],
])('merges %s', (_, rendered, kept, notes) => {
  const { objects, warnings } = mergeRepeats(rendered);
  expect(objects.map(({ object }) => object.data.by)).toEqual(kept);
  expect(warnings).toEqual(notes.map((note) => expect.stringContaining(note)));
});
