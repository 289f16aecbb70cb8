// The pieces that several Markdown views share. Each shortens its text, so that one item cannot fill a comment.

import { shorten } from '../../base/printable.ts';
import type { Note, Target } from '../../contract/documents.ts';
import { type ObjectRef, qualifiedName } from '../../objects/object.ts';
import { type Block, fenceBlock, listBlock, stack, whole } from './fit.ts';
import { codeSpan, htmlCode, htmlText, inlineText } from './markup.ts';

const LONGEST_NAME = 320;
const LONGEST_SENTENCE = 1000;

export function nameText(name: string): string {
  return inlineText(shorten(name, LONGEST_NAME));
}

export function nameCode(name: string): string {
  return codeSpan(shorten(name, LONGEST_NAME));
}

export function sentence(text: string): string {
  return inlineText(shorten(text, LONGEST_SENTENCE));
}

/** ``Deployment `shop/api` ``. */
export function refMarkdown(ref: ObjectRef): string {
  return `${nameText(ref.kind)} ${nameCode(qualifiedName(ref))}`;
}

/** `app: Deployment shop/api (update)`, as the HTML of a folded section's summary. */
export function refSummary(manifest: string, ref: ObjectRef, remark: string): string {
  const name = htmlCode(shorten(qualifiedName(ref), LONGEST_NAME));
  const words = (text: string): string => htmlText(shorten(text, LONGEST_NAME));
  return `${words(manifest)}: ${words(ref.kind)} ${name} (${words(remark)})`;
}

/** ``production (`prod-tokyo`)``. */
export function targetMarkdown({ project, environment, context }: Target): string {
  const name = [project, environment].filter(Boolean).join(' ');
  return name ? `${nameText(name)} (${nameCode(context)})` : nameCode(context);
}

export function noteMarkdown({ severity, message }: Note): string {
  return `${severity === 'warning' ? '**Warning:** ' : ''}${sentence(message)}`;
}

/** Notes above a diff. Hunk headers lose their line numbers, which refer to no file that the reader has. */
export function diffBlock(diff: string, notes: Note[]): Block {
  const shown = diff.replace(/^@@ [^@\n]*@@\n/, '').replace(/(?<=^|\n)@@ [-+\d, ]+ @@(?= )([^\n]*)/g, '@@$1 @@');
  return stack([
    { block: listBlock(notes, { line: (note) => `- ${noteMarkdown(note)}` }), rank: 1, share: 0.5 },
    { block: shown ? fenceBlock(shown, 'diff') : whole('No value changes.'), rank: 2 },
  ]);
}
