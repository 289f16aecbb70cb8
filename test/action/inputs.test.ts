import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { identityOf } from '../../src/action/workflow/identity.ts';
import { readInputs } from '../../src/action/workflow/inputs.ts';

const read = (given: Record<string, string> = {}) => readInputs((name) => given[name] ?? '');
const declared: Record<string, { default?: string }> = parse(readFileSync('action.yml', 'utf8')).inputs;

test('reads exactly the inputs that action.yml declares', () => {
  const asked = new Set<string>();
  readInputs((name) => (asked.add(name) ? '' : ''));
  expect([...asked].sort()).toEqual(Object.keys(declared).sort());
});

test('an empty input has the default that action.yml states', () => {
  const defaults = Object.entries(declared).map(([name, input]) => [name, input.default?.replace(/^\$.*/, '') ?? '']);
  expect(read()).toEqual(read(Object.fromEntries(defaults)));
});

test('lists are split at commas and lines', () => {
  expect(read({ tags: 'a, b\r\n c\n\n', images: 'a=b:1\nc=d@sha256:0' })).toMatchObject({
    tags: ['a', 'b', 'c'],
    images: ['a=b:1', 'c=d@sha256:0'],
  });
});

test.each([
  ['false', '', undefined],
  ['True', '', 'production'],
  ['true', 'staging', 'staging'],
  ['Tokyo', 'staging', 'Tokyo'],
])('deployment %s in environment "%s" is recorded in %s', (deployment, environment, name) => {
  expect(read({ deployment, environment }).deployment).toBe(name);
});

test.each([
  ['command', 'aply', 'Did you mean "apply"?'],
  ['require-reviewed-plan', 'no', 'require-reviewed-plan is "no"'],
  ['required-approvals', '-1', 'required-approvals is "-1"'],
  ['required-approvals', 'two', 'required-approvals is "two"'],
  ['timeout', '5 minutes', 'timeout is "5 minutes"'],
  ['images', 'api=', 'images is "api="'],
  ['revision', 'last', 'revision is "last"'],
])('refuses %s: %s', (name, value, message) => {
  expect(() => read({ [name]: value })).toThrow(message);
});

test.each([
  ['{"env":"prod","runner":"large"}', 'prod, large', ['large']],
  ['{"cluster":{"name":"tokyo","role":"deployer"}}', 'prod, tokyo, deployer', ['tokyo', 'deployer']],
  ['{"env":"prod"}', 'prod', []],
  ['{"cluster":"tokyo"}', 'prod, tokyo', []],
  ['tokyo', 'prod, tokyo', []],
])('the instance %s names the status "%s", and calls for a notice on %j', (instance, label, matrixValues) => {
  expect(identityOf(read({ environment: 'prod', instance }), [])).toMatchObject({ label, matrixValues });
});

test('spelling does not change which comment a step owns, but its selection and matrix entry do', () => {
  const identity = (given: Record<string, string>) => identityOf(read(given), ['Deploy', 'plan', 'step']);
  const tokyo = identity({ tags: 'a,b', environment: 'prod', instance: '{"env":"prod","on":{"city":"tokyo"}}' });

  expect(tokyo.label).toBe('prod, a, b, tokyo');
  expect(identity({ tags: 'b\na', environment: 'prod', file: './tazuna.yaml' }).slot).toBe(tokyo.slot);
  expect(identity({ tags: 'a', environment: 'prod' }).slot).not.toBe(tokyo.slot);
  expect(identity({ tags: 'a,b', environment: 'prod', instance: 'osaka' }).step).not.toBe(tokyo.step);
  expect(identity({ instance: 'null' }).label).toBe('');
});
