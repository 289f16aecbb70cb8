import { expect, it } from 'vitest';
import { withFirstRevision } from '../../../src/desired/source/first-revision.ts';
import { configMap } from '../../support/objects.ts';

it.each([
  ['a name', (n) => [configMap(`run-${n}`)], [configMap('run-1')]],
  ['a number among others', (n) => [configMap('a', { v: `9 10 r${n}` })], [configMap('a', { v: '9 10 r1' })]],
  ['a key', (n) => [configMap('a', { [`k${n}`]: 'x' })], [configMap('a', { k1: 'x' })]],
  ['an encoded value', (n) => [configMap('a', { v: btoa(`${n}`) })], [configMap('a', { v: btoa('1') })]],
  [
    'text that revision 1 lacks',
    (n) => [configMap('a', { v: n > 1 ? `later ${n}` : '' })],
    [configMap('a', { v: 'later 1' })],
  ],
  ['an object that revision 1 lacks', (n) => (n > 1 ? [configMap(`run-${n}`)] : []), [configMap('run-1')]],
  ['a value that stays after revision 1', (n) => [configMap('a', { v: `${n > 1}` })], [configMap('a', { v: 'true' })]],
])('%s is reviewed alike at every revision', (_, chart, expected) => {
  const render = (n) => chart(n).map((object) => ({ object }));
  for (const n of [2, 9, 10, 99]) {
    const objects = withFirstRevision({ now: render(n), next: render(n + 1), first: render(1) }, n);
    expect(objects.map(({ object, atFirstRevision }) => atFirstRevision ?? object)).toEqual(expected);
  }
});
