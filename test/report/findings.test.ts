import { expect, test } from 'vitest';
import { finding } from '../../src/contract/findings.ts';
import { planMarkdown } from '../../src/report/markdown/plan.ts';
import { planText } from '../../src/report/text/plan.ts';
import * as sample from './samples.ts';

const object = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'api' };
const plan = {
  ...sample.plan,
  refusal: { code: 'policy' as const, message: 'a policy denies this plan' },
  notes: [
    finding('preflight', { object, cause: 'Its Secret is missing.', remedy: 'Create it.' }),
    finding('policy', { object, cause: 'It breaks a policy.', remedy: 'Pin the image.', denies: true }),
  ],
};

test.each([
  ['text', planText(plan, { color: false }), 'Manifest:'],
  ['Markdown', planMarkdown(plan, { limit: 65_536 }), '|---|'],
])('as %s, denials and then warnings come before the changes, once each', (_, text, changes) => {
  const [top, ...rest] = text.split(changes);
  expect(top).toMatch(/shop\/api`?: It breaks a policy\. Pin the image\..*Its Secret is missing\. Create it\./s);
  expect(rest.join()).not.toMatch(/breaks a policy|Secret is missing/);
  expect(text).toMatch(/An apply would be refused:\W+a policy denies this plan/);
});
