import { describe, expect, it } from 'vitest';
import { renderHelm } from '../../../src/render/helm/helm.ts';
import { chartFiles, checkout, dataByName, HELMS, under } from '../../support/charts.ts';

describe.each(HELMS)('a large render under $helm', ({ toolset }) => {
  const render = (files, values = {}) => {
    const { path, context } = checkout(under('app', files), toolset);
    const options = { releaseName: 'web', namespace: 'shop', values, valuesFiles: [], secretValuesFiles: [] };
    return renderHelm({ ...options, chart: { path: path('app') } }, context);
  };
  const comment = (mib: number) => `# {{ repeat ${mib * 2 ** 20} "x" }}`;

  it('is refused by the sum of the chart and its subcharts, before Helm prints it', async () => {
    const sub = chartFiles('sub', 'a: b', { 'templates/large.yaml': comment(150) });
    const files = chartFiles('app', 'a: b', { 'templates/deep/large.yaml': comment(150), ...under('charts/sub', sub) });
    await expect(render(files)).rejects.toThrow('the chart renders more than the limit of 256 MiB');
  });

  it('succeeds if it only needs much memory, whatever an ignored template would print', async () => {
    const hungry = `{{ $held := repeat ${540 * 2 ** 20} "x" }}{{ $_ := bcrypt "a" }}{{ $_ := bcrypt "b" }}`;
    const more = { 'templates/hungry.yaml': hungry, 'templates/off.yaml': comment(300), '.helmignore': 'off.yaml' };
    const rendered = await render(chartFiles('app', 'a: {{ .Values.a }}', more), { a: 'b' });
    expect(dataByName(rendered)).toEqual({ 'web-app': { a: 'b' } });
  });
});
