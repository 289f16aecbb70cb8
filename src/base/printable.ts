import { unicodeEscape } from './json.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the sequences to remove
const ESCAPE_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/gu;

/** Removes characters that could move a cursor, set a colour or reorder a line. Keeps tabs and line feeds. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '').replace(UNPRINTABLE, '');
}

/** Writes unprintable characters as `\uXXXX`, so that a diff shows every change. */
export function withVisibleControls(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/** At most `limit` UTF-16 units, ending in an ellipsis when cut. Never splits a surrogate pair. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return limit < 1 ? '' : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
