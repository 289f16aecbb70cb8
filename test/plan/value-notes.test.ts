import { expect, it } from 'vitest';
import { randomValueNote } from '../../src/plan/value-notes.ts';

const password = ['data', 'admin-password'];
const key = ['data', 'key'];

it.each([
  [
    'Secret',
    'update',
    [password],
    'warning',
    /^This deploy changes the password in data.*admin-password.*ignoreFields/,
  ],
  ['Secret', 'update', [password, key], 'warning', /^This deploy changes the values in /],
  ['ConfigMap', 'update', [key], 'info', /^This deploy changes the value in data.key, because/],
  ['Secret', 'create', [], 'info', /^Each render generates a new value for /],
])('a random value in a %s to %s, of which %j change', (kind, action, changed, severity, message) => {
  const note = randomValueNote({ ref: { apiVersion: 'v1', kind, name: 'a' }, action }, [password, key], changed);
  expect(note).toEqual({ topic: 'unstable', severity, message: expect.stringMatching(message) });
});
