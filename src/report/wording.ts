// Phrases that the text and Markdown views share.
import type { Problem } from '../model/errors.ts';

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `file:line:column`, as far as it is known. */
export function positionOf({ file, line, column }: Problem): string {
  return file ? [file, line, line && column].filter(Boolean).join(':') : '';
}
