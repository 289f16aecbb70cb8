import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/base/json.ts';
import { formatPath, leavesOf, parsePath, valueAt, withValueAt } from '../../src/objects/field-path.ts';

const pod = {
  spec: { containers: [{ name: 'api', args: ['a'], env: [{ name: 'A', value: '1' }] }] },
  data: { 'tls.key': 'x' },
};

test('lists are keyed by name where they can be, and are single values otherwise', () => {
  expect([...leavesOf(pod).keys()]).toEqual([
    'spec.containers[name=api].name',
    'spec.containers[name=api].args',
    'spec.containers[name=api].env[name=A].name',
    'spec.containers[name=api].env[name=A].value',
    'data["tls.key"]',
  ]);
});

test('setting and removing leave the original alone', () => {
  const path = parsePath('spec.containers[name=api].env[name=A]');
  expect(valueAt(withValueAt(pod, [...path, 'value'], '2'), path)).toEqual({ name: 'A', value: '2' });
  expect(withValueAt(pod, path, undefined).spec.containers[0].env).toEqual([]);
  expect(withValueAt(pod, parsePath('spec.containers[name=other].image'), 'x')).toEqual(pod);
  expect(valueAt(pod, path)).toEqual({ name: 'A', value: '1' });
});

test('every path survives being written and read', () => {
  const step = fc.oneof(
    fc.string(),
    fc.record({ key: fc.constant('name'), value: fc.string() }, { noNullPrototype: true }),
  );
  fc.assert(
    fc.property(fc.array(step, { minLength: 1 }), (path) => {
      expect(parsePath(formatPath(path))).toEqual(path);
    }),
    { seed: 20261225 },
  );
});

test('an int64 keeps its digits', () => {
  const text = '{"big":9007199254740993,"small":1.5,"text":"9007199254740993"}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});
