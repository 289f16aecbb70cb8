// Escapes text from users and clusters, so that GitHub's Markdown shows it as text.
import { oneLine, withVisibleControls } from '../../base/printable.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * Words that GitHub turns into a mention, a reference, a link, an emoji or a formula. It does so after parsing,
 * when escapes are gone, but leaves code alone. Hosts, paths, images and flags read better as code too.
 */
const ACTIVE_WORD =
  /[@$]|#\w|\/\/|www\.|gh-\d|:[\w+-]+:|(?<![a-z\d])[\da-f]{7,}(?![a-z\d])|\w\.[a-z]{2}|\w\/[a-z]|[a-z]:\w|^--\w/i;
const PUNCTUATED = /^([("']{0,2})(.+?)([.,;:)"']{0,3})$/;
const WORD_OR_QUOTED_CODE = /(\(?)`([^`]+)`([.,;:)]{0,3})(?= |$)|[^ ]+/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '|': '&#124;' };

/** Breaks up `<!--`, because programs look for their markers in a comment's raw text, even inside code. */
function withoutMarkers(text: string): string {
  return text.replaceAll('<!--', `<!${ZERO_WIDTH_SPACE}--`);
}

function backticksAround(text: string, least: number): string {
  let length = least;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return '`'.repeat(length);
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character] ?? character);
}

function escapeMarkdown(text: string): string {
  return text.replace(/[&<>|\\`*_[\]~#]/g, (character) => ENTITIES[character] ?? `\\${character}`);
}

function formatWords(text: string, plain: (text: string) => string, code: (text: string) => string): string {
  return oneLine(text).replace(WORD_OR_QUOTED_CODE, (word, open: string, quoted?: string, close?: string) => {
    if (quoted?.trim()) return open + code(quoted) + close;
    if (!ACTIVE_WORD.test(word)) return plain(word);
    const [, before = '', core = word, after = ''] = PUNCTUATED.exec(word) ?? [];
    return plain(before) + code(core) + plain(after);
  });
}

/** One line of code. Empty for empty text. */
export function codeSpan(text: string): string {
  const content = withoutMarkers(oneLine(text));
  const ticks = backticksAround(content, 1);
  const pad = content.startsWith('`') || content.endsWith('`') ? ' ' : '';
  return content && ticks + pad + content + pad + ticks;
}

/** One line of prose. Words that GitHub would act on, and words in backticks, are set as code. */
export function inlineText(text: string): string {
  return formatWords(text, escapeMarkdown, codeSpan)
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

/** `codeSpan` for inside an HTML block such as `<summary>`, where Markdown is not read. */
export function htmlCode(text: string): string {
  return `<code>${escapeHtml(oneLine(text))}</code>`;
}

/** `inlineText` for inside an HTML block. */
export function htmlText(text: string): string {
  return formatWords(text, escapeHtml, htmlCode);
}

/** A code block that its text cannot close. It must start at the beginning of a line. */
export function fence(text: string, language = 'text'): string {
  const content = withoutMarkers(withVisibleControls(text.replace(/\n$/, '')));
  const ticks = backticksAround(content, 3);
  return `${ticks}${language}\n${content}\n${ticks}`;
}

/** A row of cells that are Markdown already. In a table, a bar ends the cell even inside code. */
export function tableRow(cells: string[]): string {
  const escaped = cells.map((cell) => cell.replaceAll('\\|', `\\${ZERO_WIDTH_SPACE}|`).replaceAll('|', '\\|'));
  return `|${escaped.map((cell) => (cell ? ` ${cell} ` : ' ')).join('|')}|`;
}

/** A section that the reader can fold and unfold. `summary` is HTML and `body` is Markdown. */
export function details(summary: string, body: string, open = false): string {
  return `<details${open ? ' open' : ''}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

/** GitHub's coloured box around Markdown. */
export function alert(kind: 'NOTE' | 'WARNING' | 'CAUTION', body: string): string {
  return [`[!${kind}]`, ...body.split('\n')].map((line) => (line ? `> ${line}` : '>')).join('\n');
}
