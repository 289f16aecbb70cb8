import type { CheckDocument } from '../../contract/documents.ts';
import { plural } from '../wording.ts';
import { problemsBlock } from './error.ts';
import { fitMarkdown, type MarkdownOptions } from './fit.ts';
import { nameText } from './phrases.ts';

export function checkMarkdown(check: CheckDocument, options: MarkdownOptions & { title?: string }): string {
  const { ok, problems, manifests } = check;
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const warnings = problems.length > errors ? `, ${plural(problems.length - errors, 'warning')}` : '';
  const summary = ok ? `**Valid**: ${plural(manifests.length, 'manifest')}` : `**${plural(errors, 'error')}**`;
  return fitMarkdown(
    `### ${nameText(options.title ?? 'Tazuna check')}\n${summary}${warnings}`,
    [{ block: problemsBlock(problems), rank: 1 }],
    options,
  );
}
