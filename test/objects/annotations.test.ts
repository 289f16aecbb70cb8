import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from '../../src/base/duration.ts';
import { parseAnnotations } from '../../src/objects/annotations/parse.ts';
import { casesToTry } from '../support/soak.ts';

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const JOB = { apiVersion: 'batch/v1', kind: 'Job' };
const directivesOf = (annotations, type = CONFIG_MAP) => parseAnnotations(type, annotations).directives;

test('a Helm hook is owned by anyone and made anew, unless Nelm annotations say otherwise', () => {
  const hook = { 'helm.sh/hook': 'pre-install, post-upgrade', 'helm.sh/hook-weight': '-5' };
  expect(directivesOf(hook, JOB)).toMatchObject({
    stages: { install: ['pre'], upgrade: ['post'], rollback: [], delete: [] },
    weight: -5,
    ownership: 'anyone',
    deletePolicies: ['before-creation'],
  });
  const overridden = {
    ...hook,
    'werf.io/deploy-on': 'pre-uninstall',
    'werf.io/weight': '+3',
    'werf.io/delete-policy': '',
  };
  expect(directivesOf(overridden, JOB)).toMatchObject({
    stages: { install: [], delete: ['pre'] },
    weight: 3,
    deletePolicies: [],
  });
  expect(directivesOf({}, JOB).deletePolicies).toEqual(['before-creation-if-immutable']);
});

test('dependencies are read in every form', () => {
  const { deployDependencies, externalDependencies } = directivesOf({
    'werf.io/deploy-dependency-db': `STATE=ready, Kind="StatefulSet",name='db'`,
    'db.dependency.werf.io': 'v1:Secret:overridden',
    'old.dependency.werf.io': 'apps/v1:Deployment:shop:api',
    'cert.external-dependency.werf.io/resource': 'certificates.v1.cert-manager.io/tls',
    'cert.external-dependency.werf.io/name': 'edge',
    'key.external-dependency.werf.io': 'v1:Secret:key',
  });
  expect(deployDependencies.map(({ state, selector }) => [state, selector])).toEqual([
    ['ready', { kind: 'StatefulSet', name: 'db' }],
    ['present', { group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'shop', name: 'api' }],
  ]);
  expect(externalDependencies).toMatchObject([
    { type: 'certificates.v1.cert-manager.io', namespace: 'edge', name: 'tls' },
    { type: 'Secret', name: 'key' },
  ]);
});

test.each([
  ['werf.io/weight', '1.5', 'a whole number'],
  ['werf.io/ownership', 'Release', 'one of release, anyone'],
  ['werf.io/deploy-on', 'install,', 'pre-install, install'],
  ['werf.io/deploy-dependency-a', 'state=absent,name=a', 'state=present|ready'],
  ['werf.io/delete-dependency-a', 'name=a', 'state=absent'],
  ['a.external-dependency.werf.io/resource', 'all/a', '<kind>'],
  ['werf.io/no-activity-timeout', '20', 'a duration'],
  ['werf.io/log-regex', '(?=a)', 'RE2'],
  ['werf.io/skip-logs', 'yes', '"true" or "false"'],
  ['werf.io/sensitive-paths', '$.[', 'JSONPath'],
])('%s: %j names the annotation and what it allows', (key, value, allowed) => {
  const { errors } = parseAnnotations(CONFIG_MAP, { [key]: value });
  expect(errors).toEqual([expect.stringContaining(`annotation ${key} is "${value}"`)]);
  expect(errors[0]).toContain(allowed);
});

test('a resource policy that cannot be read keeps the object', () => {
  expect(directivesOf({ 'werf.io/resource-policy': 'Keep' }).resourcePolicies).toEqual(['skip-delete']);
  expect(
    directivesOf({ 'helm.sh/resource-policy': 'keep', 'werf.io/resource-policy': 'skip-update' }).resourcePolicies,
  ).toEqual(['skip-update']);
});

test('an unknown key is a warning with the nearest known one', () => {
  const { warnings, errors } = parseAnnotations(CONFIG_MAP, {
    'werf.io/wieght': '1',
    'werf.io/deploy-dependancy-db': 'x',
    'other.io/key': 'x',
  });
  expect([errors, warnings]).toEqual([
    [],
    [expect.stringContaining('"werf.io/weight"'), expect.stringContaining('"werf.io/deploy-dependency-db"')],
  ]);
});

test("sensitive paths may be written in Nelm's short form", () => {
  const paths = String.raw`data.api-key, $.spec['a'\,'b'],$..token`;
  expect(directivesOf({ 'werf.io/sensitive-paths': paths }).sensitivePaths).toEqual([
    "$.data['api-key']",
    "$.spec['a','b']",
    '$..token',
  ]);
});

test('durations are those of Go', () => {
  expect(['0', '90s', '1h30m', '1.5h', '.5s', '250ms'].map(parseDuration)).toEqual([
    0, 90_000, 5_400_000, 5_400_000, 500, 250,
  ]);
  expect(['', '5', '-1s', '1d', 's', '1s ', '1s1'].map(parseDuration).filter((ms) => ms !== undefined)).toEqual([]);
});

test('any value of any annotation is either read or reported, and never throws', () => {
  const names =
    `weight deploy-on ownership delete-policy resource-policy delete-propagation replicas-on-creation fail-mode
    deploy-dependency-x delete-dependency-x no-activity-timeout failures-allowed-per-replica log-regex log-regex-for-x
    skip-logs-for-containers sensitive sensitive-paths ignore-readiness-probe-fails-for-x`.split(/\s+/);
  const keys = [
    ...names.map((name) => `werf.io/${name}`),
    'x.dependency.werf.io',
    'x.external-dependency.werf.io/resource',
    'helm.sh/hook',
    'helm.sh/resource-policy',
  ];
  const pieces = fc.constantFrom(
    ...'state=ready name= , = : / " \\ ( [ $ . * 1 9999999999 - s h keep install __proto__'.split(' '),
    ' ',
  );
  const value = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.array(pieces).map((parts) => parts.join('')),
  );
  fc.assert(
    fc.property(fc.constantFrom(...keys), value, (key, text) => {
      const { directives, errors, warnings } = parseAnnotations(JOB, { [key]: text });
      expect([...warnings, ...errors].filter((message) => !message.startsWith(`annotation ${key} is "`))).toEqual([]);
      expect([directives.weight, directives.tracking.noActivityTimeoutMs].every(Number.isSafeInteger)).toBe(true);
    }),
    { seed: 20261225, numRuns: casesToTry(3000) },
  );
});
