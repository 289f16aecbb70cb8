import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Findings } from '../../../src/config/reader/findings.ts';
import { untemplated } from '../../../src/config/reader/source-file.ts';
import { renderTemplate } from '../../../src/config/template/render.ts';
import { casesToTry } from '../../support/soak.ts';
import { inspect } from '../folder.ts';
import { template } from './arbitrary.ts';
import { render } from './render.ts';

describe('what Helm cannot confirm', () => {
  it('slices strings by bytes', () => {
    expect(render('{{ slice .Environment 1 3 }} {{ slice "éa" 2 }} {{ slice "ab" }}')).toBe('ro a ab');
    expect(() => render('{{ slice "ab" 2 1 }}')).toThrow('out of range');
    expect(() => render('{{ slice "ab" 0 3 }}')).toThrow('out of range');
  });

  it('has a struct for its data', () => {
    expect(render('{{ . }} {{ printf "%+v" . }} {{ if . }}true{{ end }}', '')).toBe('{} {Environment:} true');
  });
});

describe('positions', () => {
  it.each([
    ['spec:\n  x: {{ .Unknown }}', '2:9 template: there is no field .Unknown'],
    ['a:\n\n  {{ "x" | quote }}', '3:12 template: unknown function "quote". Only Go\'s own functions'],
    ['a:\n{{ if true }}\nb:\n', '2:4 template: {{ if }} has no {{ end }}'],
    ['a:\n# {{ eq 1 "a" }}', '2:6 template: cannot compare int with string'],
  ])('names the action at fault in %j', async (text, expected) => {
    expect((await inspect(text)).found).toEqual([expect.stringContaining(`error tazuna.yaml:${expected}`)]);
  });

  it('names the line that was written, after lines were dropped, added and joined', async () => {
    const { found } = await inspect(`{{/* a
comment */ -}}
spec:
  {{- if false }}
  tests: []
  {{- end }}
  manifests:
  {{- range 3 }}
    - { name: a{{ . }}, type: helm, path: x, wait: maybe }
  {{- end }}
    - {{ "name: b\\n      type: other" }}
`);
    expect(found).toEqual([
      expect.stringContaining('tazuna.yaml:9:52 "wait" cannot be "maybe"'),
      expect.stringContaining('tazuna.yaml:11:7 "type" cannot be "other"'),
    ]);
  });
});

describe('limits', () => {
  it.each([
    ['an endless loop', '{{ range 9000000000000 }}{{ end }}', '1000000 steps'],
    ['recursion', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'nesting'],
    ['brackets', `{{ ${'('.repeat(50_000)} }}`, 'nesting'],
    ['blocks', '{{ if 1 }}'.repeat(20_000), 'nesting'],
    ['output', `{{ range 100000 }}${'x'.repeat(100)}{{ end }}`, 'output is longer'],
    ['a doubling string', '{{ $s := "x" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}', 'output is longer'],
    ['a wide field', '{{ printf "%9999999999d" 1 }}', 'output is longer'],
    ['work on long strings', '{{ range 100000 }}{{ $s := printf "%400000d" 1 }}{{ end }}', 'steps'],
    ['slow formats', '{{ range 30000 }}{{ $s := printf "%e" 0.1 }}{{ end }}', 'steps'],
    ['arguments', `{{ print ${'1 '.repeat(200_000)}}}`, 'arguments'],
  ])('refuses %s', (_, text, message) => {
    expect(() => render(text)).toThrow(message);
  });
});

describe('fuzzing', () => {
  const WORDS =
    `{{ }} {{- -}} /* */ ( ) | := = , . $ $x .Environment " ' \` \\ "a" "%v%[1]*d" 1 -1 1e9 0x nil if else end
    range with define template block break continue and len index slice printf call constructor é`.split(/\s+/);
  const soup = fc.array(fc.constantFrom(...WORDS, ' ', ' ', '\n'), { maxLength: 14 });
  const damaged = fc
    .tuple(template, fc.nat(200), fc.nat(4), fc.constantFrom('', ...WORDS))
    .map(([text, at, length, word]) => `{{ $v := 1 }}${text.slice(0, at)}${word}${text.slice(at + length)}`);

  it('gives output that maps back to the source, or one problem with a position', () => {
    const texts = fc.oneof(
      soup.map((words) => words.join('')),
      soup.map((words) => `{{ ${words.join(' ')} }}`),
      damaged,
    );
    const property = fc.property(texts, (text) => {
      const findings = new Findings();
      const source = renderTemplate(untemplated('t', text), 'prod', findings);
      expect(findings.problems).toHaveLength(source ? 0 : 1);
      expect(findings.problems[0]?.line ?? 1).toBeLessThanOrEqual(text.split('\n').length);
      for (let at = 0; source && at < source.yaml.length; at++) {
        const { offset, printed } = source.originOf(at);
        expect(text[offset]).toBe(printed ? '{' : source.yaml[at]);
      }
    });
    fc.assert(property, { seed: 7, numRuns: casesToTry(4000) });
  });

  it('leaves text without actions as it is', () => {
    const plain = fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('{{'));
    fc.assert(
      fc.property(plain, (text) => render(text) === text),
      { seed: 7 },
    );
  });
});
