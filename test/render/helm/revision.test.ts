import { describe, expect, it } from 'vitest';
import { traitsOf } from '../../../src/render/helm/chart-traits.ts';
import { renderHelm } from '../../../src/render/helm/helm.ts';
import { chartFiles, checkout, dataByName, HELMS, under } from '../../support/charts.ts';

describe.each(HELMS)('the revision under $helm', ({ toolset }) => {
  it('reaches the chart, its subcharts and tpl, as a number', async () => {
    const data = `at: "{{ .Release.Revision }} {{ tpl "{{ add1 .Release.Revision }}" . }} {{ gt .Release.Revision 1 }}"`;
    const sub = chartFiles('sub', data, under('charts/leaf', chartFiles('leaf', data)));
    const files = chartFiles('app', data, { ...under('charts/sub', sub), 'templates/.draft.yaml': '{{ fail "" }}' });
    const { path, context } = checkout(under('app', files), toolset, { revision: 7 });
    const options = { releaseName: 'web', namespace: 'shop', values: {}, valuesFiles: [], secretValuesFiles: [] };

    const rendered = await renderHelm({ ...options, chart: { path: path('app') } }, context);

    const seen = { at: '7 8 true' };
    expect(dataByName(rendered)).toEqual({ 'web-app': seen, 'web-sub': seen, 'web-leaf': seen });
  });
});

it.each([
  ['{{ $.Release.Revision }}', true],
  ['{{ with .Release }}{{ .Revision }}{{ end }}', true],
  ['{{ index .Release "Revision" }}', true],
  ['{{ toYaml .Release }}', true],
  ['{{ .Release | toJson }}', true],
  ['{{ .Release.Name }} {{ .Values.git.Revision }} {{ include "x" (dict "Release" .Release) }}', false],
])('tells whether %s reads the revision', (template, expected) => {
  expect(traitsOf(new Map([['templates/a.yaml', Buffer.from(template)]]), []).seesRevision).toBe(expected);
});
