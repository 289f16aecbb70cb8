import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dig, parseJson } from '../../src/base/json.ts';
import { parseYamlDocuments } from '../../src/base/yaml/parse.ts';
import { toYaml } from '../../src/base/yaml/print.ts';

const HEAD = 'apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: probe}\n';

function readByKubectl(body) {
  const args = ['label', '--local', '-f', '-', 'a=b', '-o', 'json'];
  return dig(parseJson(execFileSync('.tools/main/bin/kubectl', args, { input: HEAD + body }).toString()), 'v');
}

const read = (body) => dig(parseYamlDocuments(HEAD + body, 'probe.yaml')[0], 'v');

const SCALARS = `0644 0o17 0x1F 0b11 1_000 08 09.5 1e3 1.0 .5 +1 -0x1f 0X1f 0O7 0B1 1:30 2024-01-01 2024-01-01T00:00:00Z
  9007199254740993 -9223372036854775808 1e400 ._5 1. _1 1_ -.5 Null NULL nULL ~ Y n oN ON yes off = << -0 .5_0 0b-1
  1.2.3 0x 1e 12e03 0_7 +_1 1E-2 500m 1Gi`.split(/\s+/);

describe('parseYamlDocuments', () => {
  it('reads scalars, tags, keys, merges and loose indentation as kubectl does', () => {
    const body = `v:
  scalars:
${SCALARS.map((scalar) => `  - ${scalar}`).join('\n')}
  tags: [!!binary aGk=, !custom 12, !!str 1, !!float 1, !!int "3", !custom {a: 1}]
  keys: {1: a, yes: b, 1.50: c, 0x10: d, "<<": e, twice: 1, twice: 2}
  base: &base {a: 2, b: 2}
  merged: {a: 1, <<: *base, b: 3}
  listed: {<<: [{a: 1}, *base]}
  args: [
"one",
  two
  ]
  quoted: "first
second"
  empty:
`;
    expect(read(body)).toEqual(readByKubectl(body));
    expect(read('v: [0644, y, 9007199254740993]')).toEqual([420, true, 9007199254740993n]);
  });

  it('splits documents, also with CRLF', () => {
    expect(parseYamlDocuments('a: 1\r\n---\r\n# none\r\n--- # c\r\nb: |\r\n  x\r\n  ---\r\n', 'f')).toEqual([
      { a: 1 },
      null,
      { b: 'x\n---\n' },
    ]);
    expect(parseYamlDocuments('', 'f')).toEqual([]);
  });

  it('keeps __proto__ as data and gives each alias its own copy', () => {
    const value = read('v: {a: &a {__proto__: {polluted: 1}}, b: *a, c: {<<: *a}}');
    expect(JSON.stringify(Object.values(value))).toBe(`[${Array(3).fill('{"__proto__":{"polluted":1}}')}]`);
    expect(value.a).not.toBe(value.b);
    expect(value.c.polluted).toBeUndefined();
  });

  it.each([
    ['a: 1\n---\nb: hunter2: x\n', 'line 3, column 11'],
    ['a: *hunter2', 'line 1, column 4'],
    ['a: !hunter2!x 1', 'line 1'],
    ['a: !!int hunter2', 'line 1, column 4'],
    ['a: "hunter2\n', 'line 2'],
    ['a: &hunter2 [*hunter2]', 'line 1, column 14'],
    ['hunter2: .inf', 'line 1, column 10'],
  ])('gives the position in %j without quoting it', (text, position) => {
    expect(() => parseYamlDocuments(text, 'f.yaml')).toThrow(`f.yaml is not valid YAML at ${position}`);
    expect(() => parseYamlDocuments(text, 'f.yaml')).not.toThrow('hunter2');
  });

  it.each([
    ['a:\u00a01\nb:\n  c: 1', 'no-break space'],
    ['```yaml\na: 1\n```', 'Markdown fence'],
  ])('names what pasting did to %j', (text, cause) => {
    expect(() => parseYamlDocuments(text, 'f')).toThrow(
      expect.objectContaining({ remedy: expect.stringContaining(cause) }),
    );
  });

  it('refuses alias bombs and endless nesting', () => {
    const levels = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`);
    expect(() => parseYamlDocuments(['a0: &a0 x', ...levels].join('\n'), 'f')).toThrow('too much data');
    expect(() => parseYamlDocuments('['.repeat(5000), 'f')).toThrow('nesting');
  });
});

describe('toYaml', () => {
  it('sorts keys, writes blocks, and neither folds nor anchors', () => {
    const shared = { long: 'word '.repeat(30).trim() };
    expect(toYaml({ b: [shared, shared], a: 'x\ny\n', 10: 1n, 9: 0.5, gone: undefined })).toBe(
      `"10": 1\n"9": 0.5\na: |\n  x\n  y\nb:\n- long: ${shared.long}\n- long: ${shared.long}\n`,
    );
  });

  it('keeps text with tabs as a block', () => {
    expect(toYaml({ a: 'server {\n\tlisten 80;\n}\n' })).toBe('a: |\n  server {\n  \tlisten 80;\n  }\n');
  });

  it('round-trips through kubectl', () => {
    const unit = fc.constantFrom(...' \n\t\r-:#"\'\\01ex._é\u0085\u2028\ufeff\u00a0\0😀|>?');
    const texts = [unit, fc.constantFrom(...' \n\t\u00a0a#')].map((each) => fc.string({ unit: each }));
    const strings = [...SCALARS, '.inf', '', ...fc.sample(fc.oneof(...texts), { numRuns: 4000, seed: 1 })];
    const v = {
      strings,
      keys: Object.fromEntries(strings.map((key) => [key, 1])),
      others: [1e21, 1e-7, -1.5, 0, 9007199254740993n, true, null, [], {}],
    };
    expect(read(toYaml({ v }))).toEqual(v);
    expect(readByKubectl(toYaml({ v }))).toEqual(v);
  });
});
