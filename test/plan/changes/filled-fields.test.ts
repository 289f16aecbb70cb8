import { expect, it } from 'vitest';
import { formatPath } from '../../../src/objects/field-path.ts';
import { filledPaths } from '../../../src/plan/changes/fields/filled-fields.ts';
import type { Loose } from '../../support/api.ts';
import { object } from '../../support/objects.ts';

const INJECT = { 'cert-manager.io/inject-ca-from': 'default/ca' };
const apiService = (caBundle, meta = {}) =>
  object('apiregistration.k8s.io/v1', 'APIService', 'a', meta, { spec: { caBundle } });

it.each([
  ['an empty value', { wanted: '' }, true],
  ['white space in base64', { wanted: 'Cg==' }, true],
  ['a real value', { wanted: 'b2xk' }, false],
  ['a real value that is handed to an injector', { wanted: 'b2xk', annotations: INJECT }, true],
  ["a person's edit", { wanted: '', annotations: INJECT, holder: 'kubectl-edit' }, false],
  ['what another deploy tool set', { wanted: '', holder: 'helm' }, false],
  ['a value that the source had before', { wanted: '', previous: 'bGl2ZQ==' }, false],
  ['a value that only we hold', { wanted: '', holder: 'tazuna' }, false],
  ['one that we hold because we kept it', { wanted: '', holder: 'tazuna', wasKept: ['spec.caBundle'] }, true],
])('%s: %j is kept: %s', (_, { wanted, annotations, holder = 'injector', previous, wasKept = [] }: Loose, isKept) => {
  const managedFields = [{ manager: holder, operation: 'Update', fieldsV1: { 'f:spec': { 'f:caBundle': {} } } }];
  const live = apiService('bGl2ZQ==', { managedFields });
  const source = apiService(wanted, { annotations });
  const paths = filledPaths({ source, live, manager: 'tazuna', earlier: [apiService(previous)], wasKept });
  expect(paths.map(formatPath)).toEqual(isKept ? ['spec.caBundle'] : []);
});

it.each([
  ['is kept where a controller holds it whole', {}, ['secrets']],
  ['needs no keeping where a controller holds its items', { 'k:{"name":"a"}': {} }, []],
])('an empty list %s', (_, held, expected) => {
  const managedFields = [{ manager: 'controller', operation: 'Update', fieldsV1: { 'f:secrets': held } }];
  const live = object('v1', 'ServiceAccount', 'a', { managedFields } as never, { secrets: [{ name: 'a' }] });
  const source = object('v1', 'ServiceAccount', 'a', {}, { secrets: [] });
  expect(filledPaths({ source, live, manager: 'tazuna', earlier: [], wasKept: [] }).map(formatPath)).toEqual(expected);
});
