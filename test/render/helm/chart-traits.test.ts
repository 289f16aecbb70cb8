import { expect, it } from 'vitest';
import { traitsOf } from '../../../src/render/helm/chart-traits.ts';

function traits(template, values = '') {
  const files = new Map([
    ['charts/sub/templates/a.yaml', Buffer.from(template)],
    ['values.yaml', Buffer.from(values)],
  ]);
  return Object.entries(traitsOf(files, [])).flatMap(([name, value]) => (value === true ? [name] : []));
}

it.each([
  ['lookup now {{/* lookup now */}} {{ .Values.lookup }} {{ $now := .Values.now }}', '', []],
  ['{{ .Values.text }}', 'text: "{{ randAlpha 3 }}"', []],
  ['{{ keys .Values | sortAlpha }} {{ .Values.Application.name }}', '', []],
  ['{{ (lookup "v1" "Secret" "}}" "a").data }}', '', ['looksUp']],
  ['{{- if true }}{{ genCA "x" 1 }}{{ end }}', '', ['varies']],
  ['{{ range keys .Values }}{{ end }}', '', ['varies']],
  ['{{ now | unixEpoch }}', '', ['varies', 'readsClock']],
  ['{{ tpl .Values.text . }}', 'text: "{{ lookup \\"v1\\" }}{{ uuidv4 }}"', ['looksUp', 'varies']],
  ['{{ .Capabilities.APIVersions.Has "a/v1" }}', '', ['seesApiVersions']],
  ['{{ if $.Release.IsInstall }}{{ end }}', '', ['seesUpgrade']],
  ['{{$.Application.Instance.Name}}', '', ['usesNelm']],
  ['{{ tpl "{{ dump_debug . }}" . }}', '', ['usesNelm', 'logsDebug', 'usesNelmInTpl']],
])('finds the traits of %s', (template, values, expected) => {
  expect(traits(template, values)).toEqual(expected);
});
