import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { REPO_ROOT } from '../support/tools.ts';

function markdownIn(folder: string, recursive: boolean): string[] {
  const names = readdirSync(join(REPO_ROOT, folder), { recursive, encoding: 'utf8' });
  return names.filter((name) => name.endsWith('.md')).map((name) => join(folder, name));
}

/** Every page of the manual, relative to the repository's root. */
export const PAGES = [...markdownIn('.', false), ...markdownIn('docs', true), ...markdownIn('examples', true)];

export function tokensOf(page: string) {
  return new MarkdownIt().parse(readFileSync(join(REPO_ROOT, page), 'utf8'), {});
}
