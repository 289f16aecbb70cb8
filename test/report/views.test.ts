import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { checkMarkdown } from '../../src/report/markdown/check.ts';
import { driftMarkdown } from '../../src/report/markdown/drift.ts';
import { errorMarkdown } from '../../src/report/markdown/error.ts';
import { planMarkdown } from '../../src/report/markdown/plan.ts';
import { resultMarkdown } from '../../src/report/markdown/result.ts';
import { statusMarkdown } from '../../src/report/markdown/status.ts';
import { orderMermaid } from '../../src/report/mermaid.ts';
import { checkText } from '../../src/report/text/check.ts';
import { formatColumns } from '../../src/report/text/columns.ts';
import { driftText } from '../../src/report/text/drift.ts';
import { errorText } from '../../src/report/text/error.ts';
import { planText } from '../../src/report/text/plan.ts';
import { resultText } from '../../src/report/text/result.ts';
import { statusText } from '../../src/report/text/status.ts';
import * as sample from './samples.ts';

const plain = { color: false };
const roomy = { limit: 65_536 };

describe.each([
  ['plan', sample.plan, planText, planMarkdown],
  ['succeeded', sample.succeeded, resultText, resultMarkdown],
  ['failed', sample.failed, resultText, resultMarkdown],
  ['refused', sample.refused, resultText, resultMarkdown],
  ['check', sample.check, checkText, checkMarkdown],
  ['error', sample.error, errorText, errorMarkdown],
  ['status', sample.status, statusText, statusMarkdown],
  ['drift', sample.drift, driftText, driftMarkdown],
])('%s', (name, document, text, markdown) => {
  it('as text, which colour does not alter', async () => {
    const colored = text(document, { color: true });
    await expect(text(document, plain)).toMatchFileSnapshot(`golden/${name}.txt`);
    expect(colored).toContain('\x1b[');
    expect(stripVTControlCharacters(colored)).toBe(text(document, plain));
  });

  it('as Markdown', async () => {
    const options = name === 'error' ? { ...roomy, title: 'Tazuna plan failed' } : roomy;
    await expect(markdown(document, options)).toMatchFileSnapshot(`golden/${name}.md`);
  });
});

it("keeps Tazuna's messages for when there is nothing to say", () => {
  expect(planText(sample.planOf([sample.manifest('app', [])]), plain)).toBe('No changes detected.\n');
  expect(driftText({ ...sample.drift, hasDrift: false, manifests: [] }, plain)).toBe('No drift detected.\n');
  expect(checkText({ ...sample.check, ok: true, problems: [] }, plain)).toBe('ok\n');
});

it('does not say "no changes" when an unfinished manifest will be deployed again', () => {
  const plan = sample.planOf([sample.manifest('app', [], { status: 'deploy' })]);
  expect(planText(plan, plain)).toContain('Plan: no object changes, 1 manifest to deploy');
  expect(planMarkdown(plan, roomy)).toContain('**No object changes**, but an apply would deploy 1 of 1 manifest');
});

it('does not count a held manifest among those that were compared', () => {
  const held = sample.manifest('app', [], { status: 'held', unchanged: 0 });
  const headline = (...manifests: (typeof held)[]) => planMarkdown(sample.planOf(manifests), roomy).split('\n')[1];
  expect(headline(held)).toBe('**No changes**, with 1 manifest held');
  expect(headline(held, sample.manifest('db', []))).toMatch(/ in 1 manifest, with 1 manifest held$/);
});

it('aligns columns and marks empty cells', () => {
  const rows = [
    ['REVISION', 'COMMIT', 'STATUS'],
    ['7', '', 'two\nlines'],
  ];
  expect(formatColumns(rows)).toEqual(['REVISION  COMMIT  STATUS', '7         -       two lines']);
});

it('codes what Mermaid would read in a label', () => {
  const nodes = [{ id: 'end', manifest: '', label: '"]\n%%{x}<b>`#' }];
  expect(orderMermaid({ nodes, edges: [] })).toBe(
    'flowchart TD\n  n0["#34;#93; #37;#37;#123;x#125;#60;b#62;#96;#35;"]\n',
  );
});

it('draws only the manifests of a large graph in the comment', () => {
  const nodes = Array.from({ length: 100 }, (_, i) => ({ id: `${i}`, manifest: i < 50 ? 'db' : 'app', label: 'step' }));
  const edges = nodes.slice(1).map(({ id }, i) => ({ from: `${i}`, to: id }));
  expect(planMarkdown({ ...sample.plan, order: { nodes, edges } }, roomy)).toContain(
    '```mermaid\nflowchart TD\n  n0["db"]\n  n1["app"]\n  n0 --> n1\n```',
  );
});

describe('a first install', () => {
  const creates = ['a', 'b', 'c', 'd', 'e', 'f', 'web'].map((name) =>
    sample.change('create', sample.object('v1', 'Thing', name), {
      notes: [{ severity: 'info', topic: 'not-checked', message: 'Not checked.' }],
      highlights: [{ topic: name === 'web' ? 'image' : 'rbac', subject: name, text: `does ${name}` }],
    }),
  );
  const plan = sample.planOf([sample.manifest('app', creates)]);

  it('gives a note that all objects share once', () => {
    expect(planText(plan, plain).match(/.*Not checked.*/g)).toEqual(['  note on 7 objects: Not checked.']);
  });

  it('names an image however many roles there are', () => {
    expect(planMarkdown(plan, roomy)).toMatch(/\| `web` does web<br>Thing `a` .*<br>and 2 more objects \|/);
  });
});
