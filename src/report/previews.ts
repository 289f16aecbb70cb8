// An environment's previews, as text and as Markdown.
import type { PreviewEntry, PreviewsDocument } from '../contract/previews.ts';
import { fitMarkdown, type MarkdownOptions, tableBlock } from './markdown/fit.ts';
import { nameText, sentence } from './markdown/phrases.ts';
import { formatColumns } from './text/columns.ts';

const TITLES = ['Namespace', 'Status', 'Commit', 'Deployed', 'URL'];

function cellsOf({ namespace, status, expired, commit = '', deployedAt = '', url = '' }: PreviewEntry): string[] {
  const state = expired && status === 'active' ? 'expired' : status;
  return [namespace, state, commit.slice(0, 7), deployedAt.replace(/\.\d+Z$/, 'Z'), url];
}

function noneFound({ environment, context }: PreviewsDocument): string {
  return `No preview of environment ${environment} in context "${context}".`;
}

export function previewsText(document: PreviewsDocument): string {
  if (document.previews.length === 0) return noneFound(document);
  return formatColumns([TITLES.map((title) => title.toUpperCase()), ...document.previews.map(cellsOf)]).join('\n');
}

export function previewsMarkdown(document: PreviewsDocument, options: MarkdownOptions): string {
  const { previews, environment } = document;
  const head = `### Tazuna previews of ${nameText(environment)}`;
  if (previews.length === 0) return fitMarkdown(`${head}\n${sentence(noneFound(document))}`, [], options);
  return fitMarkdown(
    head,
    [{ block: tableBlock(TITLES, previews, (entry) => cellsOf(entry).map(sentence)), rank: 1 }],
    options,
  );
}
