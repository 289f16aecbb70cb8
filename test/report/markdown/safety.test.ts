import { mapValues } from 'es-toolkit';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkMarkdown } from '../../../src/report/markdown/check.ts';
import { driftMarkdown } from '../../../src/report/markdown/drift.ts';
import { errorMarkdown } from '../../../src/report/markdown/error.ts';
import { fleetPlanMarkdown } from '../../../src/report/markdown/fleet/plan.ts';
import { codeSpan, fence, inlineText } from '../../../src/report/markdown/markup.ts';
import { planMarkdown } from '../../../src/report/markdown/plan.ts';
import { resultMarkdown } from '../../../src/report/markdown/result.ts';
import { statusMarkdown } from '../../../src/report/markdown/status.ts';
import { commentHtml } from '../../demo/comment-page.ts';
import { casesToTry } from '../../support/soak.ts';
import { four } from '../fleets.ts';
import * as sample from '../samples.ts';

const LIMIT = 65_536;
const footer = 'The footer.';
const MARKUP = [
  ...['```', '````\n', '`', '``', '~~~', '\n', '\r', '\n\n', ' ', '    ', '|', '\\|', '\\', '(', ')', '.', '"', 'a'],
  ...['</details>', '</summary>', '</code>', '<img src=x>', '<!-- marker -->', '<!--', '&lt;', '&#64;octocat', '😀'],
  ...['@octocat', '@org/team', '#12', 'GH-12', 'https://example.com', 'www.example.com', 'a@example.com', ':tada:'],
  ...['[a](b)', '![a](b)', '[a]: b', '# ', '> ', '- ', '1. ', '---', '===', '*a*', '_a_', '~~a~~', '$a$', '\x1b[31m'],
];
const markup = fc.array(fc.constantFrom(...MARKUP), { minLength: 1, maxLength: 8 }).map((parts) => parts.join(''));

const ENUMS = /^(?:action|code|command|deployType|drift|outcome|row|severity|status|topic|type|verb|id|from|to)$/;

/** The document with every text that a user can influence replaced. */
function filled<T>(document: T, texts: string[]): T {
  let next = 0;
  const fill = (value, key = '', parent = {}) => {
    if (Array.isArray(value)) return value.map((item) => fill(item));
    if (value && typeof value === 'object') return mapValues(value, (child, name) => fill(child, String(name), value));
    // An object's kind is the user's text, but a document's is ours.
    const isOurs = ENUMS.test(key) || (key === 'kind' && 'formatVersion' in parent);
    return typeof value === 'string' && !isOurs ? texts[next++ % texts.length] : value;
  };
  return fill(document);
}

/** Names are unique, and `after` has no cycle. */
function fleetView(targets, options) {
  const names = targets.map(({ name }, index) => `${name}${index}`);
  const named = targets.map((target, index) => ({ ...target, name: names[index], after: names.slice(0, index % 3) }));
  return fleetPlanMarkdown(named, options);
}

const VIEWS = [
  ['fleet', four, fleetView],
  ['plan', sample.plan, planMarkdown],
  ['failed result', sample.failed, resultMarkdown],
  ['refused result', sample.refused, resultMarkdown],
  ['check', sample.check, checkMarkdown],
  ['error', sample.error, errorMarkdown],
  ['status', sample.status, statusMarkdown],
  ['drift', sample.drift, driftMarkdown],
];
const OWN_TAGS = /^(?:h3|p|br|strong|code|pre|span|ul|li|blockquote|details|summary|table|thead|tbody|tr|th|td)$/;

function expectInert(markdown: string) {
  const html = commentHtml(markdown);
  const open: string[] = [];
  for (const [, closing, tag = ''] of html.matchAll(/<(\/?)([^\s>]*)/g)) {
    if (!OWN_TAGS.test(tag)) expect.fail(`a foreign <${tag}> in\n${markdown}`);
    if (closing && open.pop() !== tag) expect.fail(`a stray </${tag}> in\n${markdown}`);
    if (!closing && tag !== 'br') open.push(tag);
  }
  expect(open).toEqual([]);
  expect(html.split('<h3>').length).toBeLessThanOrEqual(2);
  expect(html.replace(/<code.*?<\/code>/gs, ' ')).not.toMatch(/@\w|(?<!&amp;)#\d|GH-\d|:\/\/|www\.\w|:tada:|\$/);
  expect(markdown).not.toMatch(/<!--|\p{Cs}/u);
  if (markdown.includes(footer)) expect(html.endsWith(`<p>${footer}</p>\n`)).toBe(true);
}

describe.each(VIEWS)('the Markdown of a %s', (_, document, view) => {
  it('keeps foreign text as text and fits any limit', () => {
    const limits = fc.oneof(fc.integer({ min: 0, max: 4000 }), fc.constant(LIMIT));
    const property = fc.property(fc.array(markup, { minLength: 1, maxLength: 7 }), limits, (texts, limit) => {
      const markdown = view(filled(document, texts), { limit, footer, title: texts[0] });
      expect(markdown.length).toBeLessThanOrEqual(limit);
      if (limit >= 1000) expect(markdown).toContain(footer);
      expectInert(markdown);
    });
    fc.assert(property, { seed: 1, numRuns: casesToTry(150, 15) });
  });

  it.each(['😀', '`', '<', 'line\n'])('fits when every text is a long run of %j', (unit) => {
    const markdown = view(filled(document, [unit.repeat(40_000)]), { limit: LIMIT, footer, title: 'Failed' });
    expect(markdown.length).toBeLessThanOrEqual(LIMIT);
    expect(markdown).toMatch(/^### .*The footer\.\n$/s);
    expectInert(markdown);
  });
});

it('shows escaped text as it was written', () => {
  const textOf = (markdown: string) =>
    commentHtml(markdown)
      .replace(/<[^>]*>|\u200b/g, '')
      .replace(/&(lt|gt|quot|amp);/g, (_, name) => ({ lt: '<', gt: '>', quot: '"', amp: '&' })[name])
      .trim();
  const printed = markup.filter((text) => !text.includes('\x1b') && !text.includes('\r'));
  const property = fc.property(printed, (text) => {
    const line = text.replace(/\s+/g, ' ').trim();
    expect(textOf(fence(text))).toBe(text.trim());
    expect(textOf(codeSpan(text))).toBe(line);
    if (!text.includes('`')) expect(textOf(inlineText(text))).toBe(line);
  });
  fc.assert(property, { seed: 2, numRuns: casesToTry(500) });
});

describe('over the limit', () => {
  const lines = (count: number, text: string) => `@@ -1,1 +1,1 @@\n${`+${text}\n`.repeat(count)}`;
  const many = (count: number, action: 'create' | 'update' | 'delete', more = {}) =>
    Array.from({ length: count }, (_, i) =>
      sample.change(action, sample.object('v1', 'ConfigMap', `${action}-${i}`), { diff: lines(20, action), ...more }),
    );
  const render = (...changes: ReturnType<typeof many>[]) => {
    const markdown = planMarkdown(sample.planOf([sample.manifest('app', changes.flat())]), { limit: LIMIT, footer });
    expect(markdown.length).toBeLessThanOrEqual(LIMIT);
    expect(markdown).toContain('Shortened to fit.');
    expectInert(markdown);
    return markdown;
  };
  const warned = { notes: [{ severity: 'warning', topic: 'reverts-edit', message: 'Reverts an edit.' }] };

  it('keeps counts, warnings, deletes and updates among 5,000 creates', () => {
    const markdown = render(many(5000, 'create'), many(1, 'update', warned), many(300, 'delete'));
    expect(markdown).toContain('**5000 to create, 1 to update, 300 to delete**');
    expect(markdown).toContain('> ConfigMap `shop/update-0`: Reverts an edit.');
    expect(markdown).toContain('+update\n'.repeat(20));
    expect(markdown.match(/^- ConfigMap `shop\/delete-\d+`$/gm)).toHaveLength(300);
    expect(markdown).not.toContain('+create');
  });

  it('counts 7,500 destructive deletes, and still shows a warning and an update', () => {
    const markdown = render(many(7500, 'delete', { destructive: 'Loses data.' }), many(1, 'update', warned));
    for (const kept of ['> - and 7495 more', 'To be deleted (7500)', 'Reverts an edit.', '+update']) {
      expect(markdown).toContain(kept);
    }
  });

  it("drops a CRD's diff first, and names the CRD", () => {
    const crd = sample.object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets');
    const markdown = render([sample.change('update', crd, { diff: lines(50_000, 'schema') })], many(2, 'create'));
    expect(markdown).toContain('- app: CustomResourceDefinition `shop/widgets` (update)');
    expect(markdown).toContain('+create');
    expect(markdown).not.toContain('+schema');
  });

  it('shares the room among huge updates, and says how much each lacks', () => {
    const markdown = render(many(3, 'update', { diff: lines(50_000, 'huge') }));
    expect(markdown.match(/^… 4\d{4} more lines$/gm)).toHaveLength(3);
  });

  it('keeps the start and the remedy of a 1 MB error', () => {
    const report = { code: 'render', message: `helm failed\n${'noise\n'.repeat(180_000)}`, remedy: 'Fix it.' } as const;
    const markdown = errorMarkdown(report, { limit: LIMIT, title: 'Failed' });
    expect(markdown.length).toBeLessThanOrEqual(LIMIT);
    expect(markdown).toMatch(/> helm failed\n.*noise\n… \d+ more lines\n```\n\n\*\*What to do:\*\* Fix it\./s);
  });
});
