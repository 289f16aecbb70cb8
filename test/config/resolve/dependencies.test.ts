import { expect, it } from 'vitest';
import { Findings } from '../../../src/config/reader/findings.ts';
import { checkDependencies } from '../../../src/config/resolve/dependencies.ts';

function messagesFor(graph, complete = true) {
  const findings = new Findings();
  const entries = Object.entries(graph).map(([name, dependsOn]) => ({ name, entry: { name, dependsOn } }));
  checkDependencies(entries, complete, findings);
  return findings.problems.map(({ message }) => message);
}

it.each([
  ['a diamond', { a: ['b', 'c'], b: ['d'], c: ['d'], d: [] }, []],
  ['itself', { a: ['a'] }, ['"a" depends on itself']],
  ['a cycle behind a chain', { a: ['b'], b: ['c'], c: ['b'] }, ['dependsOn forms a cycle: b -> c -> b']],
  ['an unknown name', { a: ['x'] }, ['dependsOn names "x", which is no manifest']],
])('checks a dependency on %s', (_, graph, messages) => {
  expect(messagesFor(graph)).toEqual(messages);
});

it('allows an unknown name when an include could not be read', () => {
  expect(messagesFor({ a: ['x'] }, false)).toEqual([]);
});

it('finds a cycle through as many manifests as a project may have', () => {
  const ring = Array.from({ length: 2000 }, (_, index) => [`m${index}`, [`m${(index + 1) % 2000}`]]);
  expect(messagesFor(Object.fromEntries(ring))).toEqual([expect.stringMatching(/: m0 -> m1 -> .* -> m1999 -> m0$/)]);
});
