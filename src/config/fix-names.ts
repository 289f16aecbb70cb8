import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { StateRun } from '../tfstate/states.ts';
import { readProjectFiles } from './files.ts';
import { Findings } from './reader/findings.ts';
import type { Place } from './reader/source-file.ts';
import { nameEntries } from './resolve/names.ts';

/** Replaces `length` characters at `offset` of the file as it is written. */
interface Edit {
  offset: number;
  length: number;
  text: string;
}

const BLANK_VALUE = /^(""|''|~|null\b|Null\b|NULL\b)?/;

/** Whether the entry at the start of `text` has a `name:` line that the template drops for this environment. */
function namedUnderCondition(text: string, indent: string): boolean {
  const lines = text.split('\n').slice(1);
  const end = lines.findIndex((line) => !line.startsWith(indent) && !/^\s*(#|\{\{|$)/.test(line));
  const own = end < 0 ? lines : lines.slice(0, end);
  return own.some((line) => line.replace(/\{\{.*?\}\}/g, '').startsWith(`${indent}name:`));
}

/** `place` is the entry's blank name, or else its start. Undefined if a template action printed that text. */
function editFor({ source, offset }: Place, name: string, blankName: boolean): Edit | undefined {
  const origin = source.originOf(blankName ? offset - 1 : offset);
  if (origin.printed) return undefined;
  if (blankName) {
    const rest = source.text.slice(origin.offset + 1);
    if (/^[\s"']*(\{\{|\*)/.test(rest.split('\n', 1)[0] ?? '')) return undefined;
    const text = `${source.yaml[offset - 1] === ':' ? ' ' : ''}${name}${rest.startsWith('#') ? ' ' : ''}`;
    return { offset: origin.offset + 1, length: BLANK_VALUE.exec(rest)?.[0].length ?? 0, text };
  }
  if (source.yaml[offset] === '{') return { offset: origin.offset + 1, length: 0, text: `name: ${name}, ` };
  const indent = ' '.repeat(offset - source.yaml.lastIndexOf('\n', offset) - 1);
  if (namedUnderCondition(source.text.slice(origin.offset), indent)) return undefined;
  return { offset: origin.offset, length: 0, text: `name: ${name}\n${indent}` };
}

/** Skips an entry that a loop, an alias or a second include repeats, as every copy would get the same name. */
function applyEdits(text: string, edits: Edit[]): string {
  const single = edits.filter((edit) => !edits.some((other) => other !== edit && other.offset === edit.offset));
  return single
    .sort((a, b) => b.offset - a.offset)
    .reduce((all, edit) => all.slice(0, edit.offset) + edit.text + all.slice(edit.offset + edit.length), text);
}

/** Keeps a UTF-8 byte order mark and CRLF. UTF-16 becomes UTF-8. */
function styledLike(original: string, text: string): string {
  const mark = original.startsWith('\ufeff') ? '\ufeff' : '';
  return mark + (/\r\0?\n/.test(original) ? text.replaceAll('\n', '\r\n') : text);
}

/** The new content of each file in which a manifest lacks a name. Nothing else in the file changes. */
export async function fixNames(
  file: string,
  environment: string | undefined,
  run?: StateRun,
): Promise<Map<string, string>> {
  const findings = new Findings();
  const files = await readProjectFiles(resolve(file), environment ?? '', findings, { run });
  const edited = new Map<string, { text: string; edits: Edit[] }>();
  // Fix nothing if an include could not be read: a new name might clash with one in it.
  for (const { entry, name } of files?.complete ? nameEntries(files.entries, true, findings) : []) {
    const place = findings.placeOf([entry, 'name']);
    if (entry.name || !place || findings.wasRejected([entry, 'name'])) continue;
    const edit = editFor(place, name, place !== findings.placeOf([entry]));
    const { name: path, text } = place.source;
    if (edit) edited.set(path, { text, edits: [...(edited.get(path)?.edits ?? []), edit] });
  }
  const contents = new Map<string, string>();
  for (const [path, { text, edits }] of edited) {
    const fixed = applyEdits(text, edits);
    if (fixed !== text) contents.set(path, styledLike(await readFile(path, 'utf8'), fixed));
  }
  return contents;
}
