// Helm runs Go's own text/template, so it says what each template should give.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { SourceError } from '../../../src/config/reader/source-file.ts';
import { run, toolPath } from '../../support/tools.ts';
import { folderWith } from '../folder.ts';
import { printfCall, template } from './arbitrary.ts';
import { render } from './render.ts';

const VALID = String.raw`
a {{ .Environment }} b{{.Environment}}{{ $.Environment }}{{ (.).Environment }}
a  {{- 1 -}}  b {{-3}} {{- -3 }} {{3 -}} c }} {{ "{{" }} {{ "}}" }}
a {{/* x }} */}} b {{- /* y */ -}} c {{/**/}}
{{ if eq .Environment "dev" }}a{{ else if eq .Environment "qa" "prod" }}b{{ else }}c{{ end }}
{{ with "" }}a{{ else with .Environment }}{{ . }}{{ $.Environment }}{{ else }}c{{ end }}
{{ with $x := 5 }}{{ $x }}{{ end }}{{ if $y := 0 }}a{{ else }}{{ $y }}{{ end }}
{{ range $i := 3 }}{{ $i }}{{ . }}{{ end }}{{ range 0 }}a{{ else }}b{{ end }}{{ range -1 }}a{{ end }}
{{ $i := 9 }}{{ range $i = 3 }}{{ end }}{{ $i }}{{ range $j := 0 }}{{ else }}{{ $j }}{{ end }}
{{ range 3 }}{{ range 3 }}{{ if eq . 1 }}{{ break }}{{ end }}{{ . }}{{ end }}{{ continue }}x{{ end }}
{{ range 2 }}a{{ range 0 }}{{ else }}{{ break }}{{ end }}b{{ range 0 }}{{ else }}{{ continue }}{{ end }}c{{ end }}
{{ $x := 1 }}{{ if true }}{{ $x = 2 }}{{ $x := 3 }}{{ $x }}{{ end }}{{ $x }}{{ $é1 := $x }}{{ $é1 }}
{{ template "a" .Environment }}{{ define "a" }}[{{ . }}{{ $ }}]{{ end }}{{ template "a" 1 | print 2 }}
{{ block "b" . }}{{ .Environment }}{{ end }}{{ template "b" $ }}
{{ define "c" }} {{ end }}{{ define "c" }}x{{ end }}{{ define "c" }}{{ end }}{{ template "c" }}
{{ define "d" }}{{ if lt (len .) 4 }}{{ template "d" print . "x" }}{{ else }}{{ . }}{{ end }}{{ end }}{{ template "d" "" }}
{{ and 0 (len 1) }} {{ or 1 (len 1) }} {{ 2 | and 1 }} {{ 0 | or "" }} {{ not "" }} {{ eq nil nil }} {{ eq 1 nil }}
{{ len "手綱" }} {{ index "abc" 1 }} {{ index "abc" }} {{ eq (index .Environment 0) 'p' }} {{ lt "\uffff" "🐎" }}
{{ 0x1E }} {{ 0o17 }} {{ 017 }} {{ 0b11 }} {{ 1_000 }} {{ +5 }} {{ .5 }} {{ 1. }} {{ 1e3 }} {{ 1e6 }} {{ 123456.0 }} {{ -0.0 }}
{{ 9223372036854775807 }} {{ -9223372036854775808 }} {{ '\n' }} {{ '\'' }} {{ '\xff' }} {{ '🐎' }} {{ 0.00001 }}
{{ "\a\b\f\v\r\\\"\101\xe2\x82\xac\u00e9\U0001F40E" }}
{{ print 1 2 "a" 3 true nil }}|{{ println 1 "a" }}|{{ print }}|{{ "a" | print "b" | printf "%s!" }}|{{ 1 | }}
{{ html "<\x00>" 1 2 }} {{ js "a=\\\x7f\u2028🐎" }} {{ urlquery "a b~*/é" }}
{{ printf "%s %d" "a" }} {{ printf "%s" "a" 2 nil }} {{ printf "%d %% %" "a" }} {{ printf "%s %v %T" nil nil nil }}
{{ printf "%[2]s %[1]s %s" "a" "b" }} {{ printf "%[3]s" "a" }} {{ printf "%*d|%-*d|%*d|" 4 1 4 2 -4 3 }}
{{ printf "%.*f %[1]*[2]v" 2 2.675 }} {{ printf "%*d %.*d" "a" 1 "b" 2 }} {{ printf "%.0f %.0f %.0f %.1e" 0.5 1.5 2.5 9.95 }}
{{ printf "%.2f %.2f %.3g %g %.20f" 0.004 0.006 999.5 1e-5 0.1 }} {{ printf "%.2f" 99.999 }}`
  .trim()
  .split('\n')
  .concat('{{ print\n  1\n  `a\nb`\n-}}\n c');

const INVALID = String.raw`
{{ .Environment
{{ }}
{{ if 1 }}
{{ end }}
{{ /* a */ }}
{{ $x }}
{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}
{{ $x := 1 }}{{ define "a" }}{{ $x }}{{ end }}
{{ if 0 }}{{ nosuch }}{{ end }}
{{ 1 2 }}
{{ 1 | 2 }}
{{ nil }}
{{ break }}
{{ eq 1 "1" }}
{{ lt 1 1.5 }}
{{ not }}
{{ print"a" }}
{{ range "a" }}{{ end }}
{{ .Environment.Name }}
{{ template "none" }}
{{ "\q" }}
{{ 08 }}
{{ 9223372036854775808 }}`
  .trim()
  .split('\n');

/** Each case is a file of its own, so that `$` and `define` behave as at the top of a file. */
async function helmRenders(cases: string[]): Promise<string[]> {
  const calls = cases.map(
    (_, at) => `- {{ include "c/templates/_${at}" (dict "Environment" "prod") | b64enc | quote }}\n`,
  );
  const chart = folderWith({
    'Chart.yaml': 'apiVersion: v2\nname: c\nversion: 1.0.0\n',
    'templates/all.yaml': `results:\n${calls.join('')}`,
    ...Object.fromEntries(cases.map((text, at) => [`templates/_${at}`, text])),
  });
  const { results } = parse(await run(toolPath('helm'), ['template', chart]));
  return results.map((encoded: string) => Buffer.from(encoded, 'base64').toString());
}

function isAccepted(text: string): boolean {
  try {
    render(text);
    return true;
  } catch (thrown) {
    if (thrown instanceof SourceError) return false;
    throw thrown;
  }
}

it('renders written and generated templates as Go does', async () => {
  const generated = [
    ...fc.sample(printfCall, { seed: 1, numRuns: 2000 }),
    ...fc.sample(template, { seed: 1, numRuns: 600 }).map((text) => `{{ $v := 1 }}${text}`),
  ].filter(isAccepted);
  expect(generated.length).toBeGreaterThan(2000);
  const cases = [...VALID, ...generated];
  const expected = await helmRenders(cases);
  const results = cases.map((text, at) => ({ text, ours: render(text), go: expected[at] }));
  expect(results.filter(({ ours, go }) => ours !== go).slice(0, 25)).toEqual([]);
});

it('refuses what Go refuses', async () => {
  expect(INVALID.filter(isAccepted)).toEqual([]);
  for (const text of INVALID) await expect(helmRenders([text]), text).rejects.toThrow('c/templates/_0');
});
