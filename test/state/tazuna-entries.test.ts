import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { decodeKey, encodeKey, isContentHashOf, refOfKey, tazunaEntries } from '../../src/state/tazuna-entries.ts';
import { configMap, namespace, object, secret } from '../support/objects.ts';

const role = object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'api:read');

test.each([
  [object('apps/v1', 'Deployment', 'api'), 'shop', 'web__apps__v1__Deployment__shop__api'],
  [object('v1', 'Service', 'api', { namespace: 'shop' }), 'other', 'web____v1__Service__shop__api'],
  [namespace('shop'), undefined, 'web____v1__Namespace__shop'],
  [role, undefined, 'web__rbac.authorization.k8s.io__v1__ClusterRole__api_x3aread'],
  [role, 'shop', 'web__rbac.authorization.k8s.io__v1__ClusterRole__shop__api_x3aread'],
  [object('v1', 'X', 'a_é'), undefined, 'web____v1__X__a_x5f_xc3_xa9'],
])('gives Go Tazuna’s key %#, and reads it back', (rendered, defaultNamespace, encoded) => {
  const [{ key, ref }] = tazunaEntries('web', [rendered], defaultNamespace);
  expect(encodeKey(key)).toBe(encoded);
  expect(refOfKey(decodeKey(encoded))).toEqual(ref);
});

test('reads the keys of releases that escaped only the slash', () => {
  expect(decodeKey('my_app____v1__Service__shop__api')).toBe('my_app//v1/Service/shop/api');
});

test('gives the hashes that Go computes', () => {
  const flags = configMap('flags', { rule: 'a<b && c>d', Z: 'x\ny', 9: 'nine', 10: 'café' });
  const served = { ...namespace('shop'), metadata: { name: 'shop', uid: 'u', generation: 1 }, status: {} };
  expect([...tazunaEntries('web', [served]), ...tazunaEntries('web', [flags], 'shop')].map(({ hash }) => hash)).toEqual(
    [
      '8f2a7754342e0046b9ba0fe257b5db874a705fa9dd3acd70ab078431d049a542',
      '7b6284299aa2d376516b9da5f761f49007bda97ebef1411e33cf0891ea95bab6',
    ],
  );
});

test('lets no one test a guess at a secret', () => {
  const hashes = (pin: string) =>
    tazunaEntries(
      'web',
      [secret('a', { pin }), configMap('b', { pin })],
      'shop',
      ({ metadata }) => metadata.name === 'b',
    );
  expect(hashes('1234')).toEqual(hashes('9999'));
});

test.each([
  '"data":{"a":"MQ==","b":"Mg=="},"kind":"Secret","metadata":{"name":"s","namespace":"shop"}',
  '"kind":"Secret","metadata":{"name":"s","namespace":"shop"},"stringData":{"a":"1","b":"2"}',
  '"data":{"b":"Mg=="},"kind":"Secret","metadata":{"name":"s","namespace":"shop"},"stringData":{"a":"1"}',
])('knows a Secret by the hash that Go gave it, however its keys were written (%#)', (fields) => {
  const hash = createHash('sha256').update(`{"apiVersion":"v1",${fields}}`).digest('hex');
  const folded = (b: string) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { a: 'MQ==', b } });
  expect([folded('Mg=='), folded('Mw==')].map((each) => isContentHashOf(hash, each, 'shop'))).toEqual([true, false]);
});
