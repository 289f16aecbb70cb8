// Fits Markdown into a size limit. Parts shrink themselves, so nothing is ever cut in the middle of its markup.

import { shorten } from '../../base/printable.ts';
import { plural } from '../wording.ts';
import { details, fence, tableRow } from './markup.ts';

export interface MarkdownOptions {
  /** The most UTF-16 units that the whole text may have. */
  limit: number;
  /** Trusted Markdown for the end. It counts towards the limit, and is never cut. */
  footer?: string;
  /** Trusted Markdown that says where to find what did not fit. */
  overflowAdvice?: string;
}

/** Renders Markdown in at most `room` UTF-16 units. Returns an empty string if nothing fits. */
export type Block = (room: number) => string;

export interface Part {
  block: Block;
  /** Lower ranks get their room first. */
  rank: number;
  /** The fraction of the room that is set aside for this part, before the rest is given out by rank. */
  share?: number;
}

export const BLOCK_GAP = '\n\n';
const DEFAULT_ADVICE = '`--output json` has everything.';

export function whole(markdown: string): Block {
  return (room) => (markdown.length <= room ? markdown : '');
}

interface ListForm<T> {
  line: (item: T) => string;
  /** Puts the markup around the lines, which are joined by line feeds. */
  frame?: (lines: string) => string;
  /** The last line of a list that was cut. */
  more?: (count: number) => string;
  /** The most items to show, whatever the room. */
  most?: number;
}

function linesWithin<T>(room: number, items: T[], line: (item: T) => string): string[] {
  const lines: string[] = [];
  let size = 0;
  for (const item of items) {
    const text = line(item);
    size += text.length + 1;
    if (size > room + 1) break;
    lines.push(text);
  }
  return lines;
}

function dropLastLines(lines: string[], length: number): void {
  for (let left = length; left > 0 && lines.length > 0; ) left -= (lines.pop()?.length ?? 0) + 1;
}

/** As many of the first items as fit, and the number of the others. */
export function listBlock<T>(items: T[], form: ListForm<T>): Block {
  const { frame = String, more = (count: number): string => `- and ${count} more` } = form;
  return (room) => {
    if (items.length === 0) return '';
    const lines = linesWithin(room, items.slice(0, form.most), form.line);
    for (;;) {
      const omitted = items.length - lines.length;
      const text = frame((omitted > 0 ? [...lines, more(omitted)] : lines).join('\n'));
      if (text.length <= room) return text;
      if (lines.length === 0) return '';
      dropLastLines(lines, text.length - room);
    }
  };
}

const MOST_UNFOLDED = 10;

/** A titled list, folded when it is long. The title is not escaped. */
export function titledList<T>(title: string, items: T[], line: (item: T) => string, folded = false): Block {
  const frame = (lines: string): string =>
    folded || items.length > MOST_UNFOLDED ? details(`${title} (${items.length})`, lines) : `**${title}**\n\n${lines}`;
  return listBlock(items, { line: (item) => `- ${line(item)}`, frame });
}

function countLines(text: string): number {
  return text.replace(/\n$/, '').split('\n').length;
}

/** The start of a text, up to the end of a line unless that would lose most of it. */
function firstLines(text: string, length: number): string {
  const lineEnd = text.lastIndexOf('\n', length);
  const kept = lineEnd > length / 2 ? text.slice(0, lineEnd) : shorten(text, length);
  const omitted = countLines(text) - countLines(kept);
  return omitted > 0 ? `${kept}\n… ${plural(omitted, 'more line')}` : kept;
}

/** As much of a text as fits, in a code block. */
export function fenceBlock(text: string, language?: string): Block {
  return (room) => {
    // Escaping lengthens text by an unknown factor, so each try is scaled by how far the last one missed.
    for (let length = Math.min(text.length, room); length > 0; ) {
      const block = fence(length < text.length ? firstLines(text, length) : text, language);
      if (block.length <= room) return block;
      length = Math.floor((length * room * 0.98) / block.length);
    }
    return '';
  };
}

/** Wraps a block in markup of a fixed size. An empty block gets no markup. */
export function framed(block: Block, frame: (body: string) => string): Block {
  return (room) => {
    const body = block(room - frame('').length);
    return body && frame(body);
  };
}

/** The parts in their order, each with the room that its rank leaves it. */
export function stack(parts: Part[]): Block {
  return (room) => {
    const entries = parts.map((part) => ({ ...part, text: '' }));
    const cost = (text: string): number => (text ? text.length + BLOCK_GAP.length : 0);
    let left = room + BLOCK_GAP.length;
    const grow = (entry: (typeof entries)[number], most: number): void => {
      const text = entry.block(Math.min(most, left + cost(entry.text) - BLOCK_GAP.length));
      left -= cost(text) - cost(entry.text);
      entry.text = text;
    };
    const ranked = entries.toSorted((a, b) => a.rank - b.rank);
    for (const entry of ranked) if (entry.share && Number.isFinite(room)) grow(entry, Math.floor(room * entry.share));
    for (const entry of ranked) grow(entry, room);
    return entries.flatMap(({ text }) => text || []).join(BLOCK_GAP);
  };
}

/** The blocks in their order. Earlier ones get their room first. */
export function inOrder(...blocks: Block[]): Block {
  return stack(blocks.map((block, rank) => ({ block, rank })));
}

/** A whole body: `head` and the footer first, then as much of the parts as the limit allows. */
export function fitMarkdown(head: string, parts: Part[], options: MarkdownOptions): string {
  const { limit, footer = '', overflowAdvice = DEFAULT_ADVICE } = options;
  const always = (markdown: string): Part => ({ block: whole(markdown), rank: 0, share: 1 });
  const body = (notice: string): Block =>
    stack([always(head), ...parts, { ...always(notice), rank: 0.5 }, always(footer)]);
  const complete = body('')(Number.POSITIVE_INFINITY);
  const text = complete.length < limit ? complete : body(`Shortened to fit. ${overflowAdvice}`)(limit - 1);
  return text && `${text}\n`;
}

/** As many rows as fit. The titles are not escaped. */
export function tableBlock<T>(titles: string[], items: T[], cells: (item: T) => string[]): Block {
  return listBlock(items, {
    line: (item) => tableRow(cells(item)),
    frame: (rows) => `${tableRow(titles)}\n|${'---|'.repeat(titles.length)}\n${rows}`,
    more: (count) => tableRow(titles.map((_, column) => (column === 0 ? `and ${count} more` : ''))),
  });
}
