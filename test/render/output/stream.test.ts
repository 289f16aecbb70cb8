import { describe, expect, it } from 'vitest';
import { parseStream } from '../../../src/render/output/stream.ts';

const head = (kind, name = 'a', more = '') => `apiVersion: v1\nkind: ${kind}\nmetadata: {name: ${name}${more}}\n`;
const first = (text) => parseStream(text, 'the output').objects[0];

describe('parseStream', () => {
  it('expands lists, and skips empty documents and registry progress', () => {
    const item = (name) => `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}}`;
    const text = `Pulled: host/chart:1\nDigest: sha256:00\n---\n# nothing\n---\nkind: List\nitems: [${item('a')}, {kind: ConfigMapList, items: [${item('b')}]}]
---\nkind: List\nitems:\n---\n${head('AllowList', 'c')}items: [x]\n`;
    expect(parseStream(text, 'the output').objects.map(({ metadata }) => metadata.name)).toEqual(['a', 'b', 'c']);
  });

  it('drops null fields of built-in kinds, but not list items or the sample values of a schema', () => {
    expect(first(`${head('X', 'a', ', labels: null')}spec: {a: null, b: [null, {c: null}]}`)).toEqual({
      apiVersion: 'v1',
      kind: 'X',
      metadata: { name: 'a' },
      spec: { b: [null, {}] },
    });
    const crd = head('CustomResourceDefinition').replace('v1', 'apiextensions.k8s.io/v1');
    const schema = '{default: {a: null}, enum: [null], title: null, properties: {default: {title: null}}}';
    expect(first(`${crd}spec: ${schema}`).spec).toEqual({
      default: { a: null },
      enum: [null],
      properties: { default: {} },
    });
  });

  it('folds stringData over data', () => {
    const secret = first(`${head('Secret')}data: {a: eA==, b: eA==}\nstringData: {b: é}`);
    expect(secret.data).toEqual({ a: 'eA==', b: 'w6k=' });
    expect(secret).not.toHaveProperty('stringData');
  });

  it('leaves out a label that is no string, with a warning', () => {
    const { objects, warnings } = parseStream(head('X', 'a', ', labels: {kept: "1", version: 1}'), 'the output');
    expect(objects[0].metadata.labels).toEqual({ kept: '1' });
    expect(warnings).toEqual([expect.stringContaining('X a: the value of version in metadata.labels is not a string')]);
  });

  it.each([
    [
      `${head('X')}---\npassword: 123456`,
      'Document 2 of the output needs a string for apiVersion, kind, metadata.name',
    ],
    ['password 123456', 'Document 1 of the output is not a Kubernetes object'],
    [head('X', '123456'), '(X) needs a string for metadata.name'],
    [head('X', 'a', ', namespace: 123456'), 'metadata.namespace'],
    ['kind: List\nitems: [{kind: X}]', 'Item 1 of the list in document 1'],
    [`${head('Secret')}stringData: {pin: 123456}`, 'Secret a: stringData.pin is not a string'],
    [head('X', 'a', ', annotations: {werf.io/sensitive: true}'), 'werf.io/sensitive'],
  ])('refuses %j without showing a value', (text, message) => {
    expect(() => first(text)).toThrow(message);
    expect(() => first(text)).not.toThrow('123456');
  });
});
