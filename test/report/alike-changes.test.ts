import { expect, it } from 'vitest';
import { describeChange } from '../../src/plan/review/diff/object-diff.ts';
import { planMarkdown } from '../../src/report/markdown/plan.ts';
import { planText } from '../../src/report/text/plan.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';
import * as sample from './samples.ts';

function relabelled(name: string, value = 'old') {
  const version = (chart: string, key: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'shop', labels: { app: name, chart } },
    spec: { key },
  });
  const [before, after] = [version('shop-1', 'old'), version('shop-2', value)];
  const view = describeChange({ before, after, sensitive: false, sensitivePaths: [], hiddenPaths: [] }, new Redactor());
  return sample.change('update', after, view);
}

it('shows a relabelling once, after the changes that differ, and still names every object', () => {
  const warned = { ...relabelled('warned'), notes: [{ severity: 'warning', topic: 'reverts-edit', message: 'Mind.' }] };
  const changes = [relabelled('a'), relabelled('b'), relabelled('c'), relabelled('edited', 'new'), warned];
  const chart = { name: 'shop', version: '2.0.0', previousVersion: '1.0.0' };
  const plan = sample.planOf([sample.manifest('app', changes as never, { chart })]);

  for (const view of [planText(plan, { color: false }), planMarkdown(plan, { limit: 65_536 })]) {
    expect(view.match(/\+ +chart: shop-2/g)).toHaveLength(3);
    expect(view).toMatch(/shop\/edited.*key: new.*shop\/warned.*shop\/a\b.*shop\/b\b.*shop\/c\b/s);
    expect(view).toMatch(/chart shop \S*1\.0\.0\S* → \S*2\.0\.0/);
  }
});
