// biome-ignore-all lint/suspicious/noTemplateCurlyInString: placeholders are the subject
import { describe, expect, it } from 'vitest';
import { substitute } from '../../src/render/substitute/substitute.ts';

const objectOf = (kind, more = {}) => ({ apiVersion: 'v1', kind, metadata: { name: 'a' }, ...more });
const renderOf = (...objects) => ({
  objects: objects.map((object) => ({ object })),
  createNamespaces: [],
  warnings: [],
});
const run = (values, ...objects) => substitute(renderOf(...objects), values).objects.map(({ object }) => object);
const base64 = (text) => Buffer.from(text).toString('base64');

describe('substitute', () => {
  it.each([
    ['${A}-${A}', 'x', 'x-x'],
    ['${A}', 'a: "b"\n---\n${B} $& $1', 'a: "b"\n---\n${B} $& $1'],
    ['${A:=d} ${A:-d}', 'x', 'x x'],
    ['${A:=d} ${A:=${B}} ${A:={}}', '', 'd b {}'],
    ['$${A} $A ${AB} $${C} ${C:=d} ${C:-${A}}', 'x', '${A} $A ${AB} $${C} ${C:=d} ${C:-x}'],
    ['${A}', '3', '3'],
  ])('turns %j, given %j, into %j', (text, A, expected) => {
    expect(run({ A, B: 'b' }, objectOf('ConfigMap', { data: { text } }))[0].data).toEqual({ text: expected });
  });

  it.each([
    ['3', 3],
    ['true', true],
    ['0.5', 0.5],
    ...['1.10', '010', 'no', 'null', '1e3', '9007199254740993'].map((text) => [text, text]),
  ])('gives %s the type of its field', (N, typed) => {
    const spec = (text, other) => ({
      replicas: other,
      selector: { matchLabels: { v: text } },
      env: [{ name: text, value: text }],
      args: [text],
    });
    expect(run({ N }, objectOf('App', { spec: spec('${N}', '${N}') }))[0].spec).toEqual(spec(N, typed));
  });

  it("replaces in names, keys and a Secret's data, but not in a provider's values", () => {
    const secret = objectOf('Secret', {
      metadata: { name: '${A}', namespace: 'team-${A}' },
      data: { '${A}.txt': base64('é ${A}'), encoded: '${B}', binary: '/yR7QX0=' },
    });
    expect(run({ A: '7', B: '1234' }, secret)[0]).toMatchObject({
      metadata: { name: '7', namespace: 'team-7' },
      data: { '7.txt': base64('é 7'), encoded: '1234', binary: '/yR7QX0=' },
    });
    expect(substitute(renderOf(secret), { A: '7' }, true).objects[0].object.data['7.txt']).toBe(base64('é ${A}'));
  });

  it('gives a generated ConfigMap a suffix that follows its values, wherever it is named', () => {
    const name = 'settings-5g7gh9m2kt';
    const objects = [
      objectOf('ConfigMap', { metadata: { name }, data: { a: '${A}' } }),
      objectOf('App', { uses: name }),
    ];
    const [one, same, other] = ['1', '1', '2'].map((A) => run({ A }, ...objects));
    expect(one[1].uses).toBe(one[0].metadata.name);
    expect(same).toEqual(one);
    expect(other[1].uses).not.toBe(one[1].uses);
    expect(run({ B: '1' }, ...objects)).toEqual(objects);
  });

  it("changes a chart's checksums with the values of the configuration that each workload may read", () => {
    const sum = 'ab'.repeat(32);
    const annotations = { 'checksum/config': sum, configHash: sum.slice(0, 8), commit: sum };
    const workload = (name) => ({
      ...objectOf('Deployment', { apiVersion: 'apps/v1' }),
      spec: { template: { metadata: { annotations }, spec: { volumes: [{ configMap: { name } }] } } },
    });
    const stamps = (values, random = '1') =>
      run(
        { WEB: '1', DB: '1', API: '1', ...values },
        workload('web'),
        workload('db'),
        objectOf('ConfigMap', { metadata: { name: 'web' }, data: { a: '${WEB}' } }),
        objectOf('Secret', { metadata: { name: 'db' }, data: { a: base64('${DB}'), b: base64(random) } }),
        objectOf('ConfigMap', { metadata: { name: 'unmounted' }, data: { a: '${API}' } }),
      ).flatMap(({ spec }) => spec?.template.metadata.annotations ?? []);
    const first = stamps({});
    const restarts = (...args) =>
      stamps(...args).map((each, at) => Object.keys(each).filter((key) => each[key] !== first[at][key]));
    const both = ['checksum/config', 'configHash'];

    expect(first[0]).toMatchObject({ configHash: expect.stringMatching(/^[\da-f]{8}$/), commit: sum });
    expect(restarts({ WEB: '2' })).toEqual([both, []]);
    expect(restarts({ DB: '2' })).toEqual([[], both]);
    expect(restarts({ API: '2' })).toEqual([both, both]);
    expect(restarts({}, 'another password')).toEqual([[], []]);
    expect(run({ WEB: '1' }, workload('web'))).toEqual([workload('web')]);
  });

  it.each(['labels', 'annotations'])("honours Flux's switch in %s", (field) => {
    const metadata = { name: 'a', [field]: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } };
    expect(run({ A: 'x' }, objectOf('ConfigMap', { metadata, data: { a: '${A}' } }))[0].data).toEqual({ a: '${A}' });
  });

  it('notes unused and unlisted names, and treats a second render alike', async () => {
    const source = renderOf(objectOf('ConfigMap', { data: { a: '${A} ${C:=d} ${HOME}' } }));
    const result = substitute({ ...source, again: async () => source.objects }, { A: 'x', B: 'y' });
    expect(result.warnings).toEqual([expect.stringContaining('lists B'), expect.stringContaining('not list: C.')]);
    expect(await result.again?.()).toEqual(result.objects);
  });

  it.each([
    [{ data: { '${A}k': '1', k: '2' } }, 'two keys of data'],
    [{ data: { a: '${A/x/y}' } }, 'not supported'],
    [{ metadata: { name: '${A}' } }, 'metadata.name'],
    [{ metadata: { name: 'a', namespace: '${A}' } }, 'namespace becomes empty'],
  ])('refuses %j', (fields, message) => {
    expect(() => run({ A: '' }, objectOf('ConfigMap', fields))).toThrow(message);
  });
});
