import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { REPO_ROOT } from '../support/tools.ts';
import { PAGES, tokensOf } from './pages.ts';

const inlineTokensOf = (page: string) => tokensOf(page).flatMap(({ children }) => children ?? []);

/** As GitHub derives them from headings. A repeated one gets `-1`, `-2` and so on. */
function anchorsOf(page: string): string[] {
  const slugs = tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ children }) => (children ?? []).map(({ content }) => content).join(''))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats > 0 ? `${slug}-${repeats}` : slug;
  });
}

function resolves(link: string, page: string): boolean {
  const [path, anchor] = link.split('#').map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(REPO_ROOT, target))) return false;
  return !anchor || !target.endsWith('.md') || anchorsOf(target).includes(anchor);
}

test.each(PAGES)('the relative links of %s resolve', (page) => {
  const links = inlineTokensOf(page).flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
  const relative = links.filter((link) => !/^[a-z]+:/.test(link));
  expect(relative.filter((link) => !resolves(link, page))).toEqual([]);
});

const SOURCE_PATHS = ['src', 'test', 'scripts'].flatMap((folder) =>
  readdirSync(join(REPO_ROOT, folder), { recursive: true, encoding: 'utf8' }).map((path) => `/${folder}/${path}`),
);

/** A page may leave out the start of a TypeScript file's path, where a table or the sentence gives it. */
test.each(PAGES)('the source paths that %s quotes exist', (page) => {
  const quoted = inlineTokensOf(page)
    .filter(
      ({ type, content }) => type === 'code_inline' && /^(src|test|scripts)\/[\w./-]+$|^[\w./-]+\.ts$/.test(content),
    )
    .map(({ content }) => content.replace(/\/$/, ''));
  const exists = (path: string) =>
    existsSync(join(REPO_ROOT, path)) || SOURCE_PATHS.some((known) => known.endsWith(`/${path}`));
  expect(quoted.filter((path) => !exists(path))).toEqual([]);
});
