import { expect, it } from 'vitest';
import { resolveNulls } from '../../../src/desired/source/nulls.ts';
import { parseStream } from '../../../src/render/output/stream.ts';
import { deployment, object, service } from '../../support/objects.ts';

function resolved(objects, schema?, deployed = [] as never[]) {
  const parsed = parseStream(objects.map((each) => JSON.stringify(each)).join('\n---\n'), 'the output').objects;
  const wrap = (list) => list.map((each) => ({ object: each }));
  return resolveNulls(wrap(parsed), () => schema, wrap(deployed)).map((entry) => entry.object);
}

const open = { 'x-kubernetes-preserve-unknown-fields': true };

it.each([
  ['a typed field', { properties: { a: { type: 'string' } } }, { a: null }, {}],
  ['a nullable field', { properties: { a: { nullable: true } } }, { a: null }, { a: null }],
  ['an unknown field', {}, { a: null }, {}],
  ['preserved fields', open, { a: null, b: [{ c: null }] }, { a: null, b: [{ c: null }] }],
  ['a typed field beside preserved ones', { ...open, properties: { a: {} } }, { a: null, b: null }, { b: null }],
  ['a typed map', { additionalProperties: { type: 'string' } }, { a: null }, {}],
  ['a nullable map', { additionalProperties: { nullable: true } }, { a: null }, { a: null }],
  ['list items', { items: { properties: { a: { nullable: true }, b: {} } } }, [{ a: null, b: null }], [{ a: null }]],
  ['a generated template', open, { metadata: { creationTimestamp: null } }, { metadata: {} }],
])('a null in a custom resource: %s', (_, schema, spec, expected) => {
  const widget = object('example.com/v1', 'Widget', 'w', {}, { spec });
  expect(resolved([widget], { properties: { spec: schema } })[0]?.spec).toEqual(expected);
});

function labelled(tier) {
  const labels = { app: 'web', tier };
  const web = deployment('web', { spec: { selector: { matchLabels: labels } } });
  web.spec.template.metadata.labels = labels;
  return [web, service('web', {}, { selector: labels })];
}

it('a null label is empty in a new object, and stays so', () => {
  expect(resolved(labelled(null))).toEqual(labelled(''));
  expect(resolved(labelled(null), undefined, labelled('') as never[])).toEqual(labelled(''));
});

it('a null label is not added to what was deployed without it, nor to a new Service for that', () => {
  expect(resolved(labelled(null), undefined, labelled(undefined).slice(0, 1) as never[])).toEqual(labelled(undefined));
});

it('a null that means "not set" is dropped', () => {
  const web = deployment('web', { annotations: { 'werf.io/weight': null } as never, spec: { strategy: null } });
  web.spec.template.spec.containers[0].resources = { limits: { cpu: null } };
  expect(JSON.stringify(resolved([web]))).not.toMatch(/null|weight|strategy|cpu/);
});
