import colors from 'picocolors';
import { oneLine, printable, withVisibleControls } from '../../base/printable.ts';
import type { ChangeAction, Note } from '../../contract/documents.ts';
import { type ObjectRef, qualifiedName } from '../../objects/object.ts';

export interface TextOptions {
  color: boolean;
}

export type Paint = ReturnType<typeof colors.createColors>;

export function paintFor({ color }: TextOptions): Paint {
  return colors.createColors(color);
}

/** Ends each line with a line feed. */
export function joinLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

/** Makes text printable, and indents all lines but the first by `width` columns. */
export function hanging(text: string, width: number): string {
  return printable(text)
    .trimEnd()
    .replace(/\n(?!\n)/g, `\n${' '.repeat(width)}`);
}

export function diffLines(diff: string, paint: Paint): string[] {
  if (diff === '') return [];
  const styles: Record<string, Paint['red']> = { '+': paint.green, '-': paint.red, '@': paint.cyan };
  return withVisibleControls(diff.replace(/\n$/, ''))
    .split('\n')
    .map((line) => `    ${styles[line.charAt(0)]?.(line) ?? line}`);
}

/** `Kind/namespace/name`, as in Tazuna's plan. */
export function slashedRef(ref: ObjectRef): string {
  return oneLine(`${ref.kind}/${qualifiedName(ref)}`);
}

export function manifestLine(name: string, paint: Paint): string {
  return paint.bold(`Manifest: ${oneLine(name)}`);
}

export function noteLines(notes: Note[], indent: number, paint: Paint): string[] {
  return notes.map(({ severity, message }) => {
    const label = severity === 'warning' ? paint.yellow('warning:') : paint.dim('note:');
    return `${' '.repeat(indent)}${label} ${hanging(message, indent + 2)}`;
  });
}

export function actionSign(action: ChangeAction, paint: Paint): string {
  const signs = {
    create: paint.green('+'),
    update: paint.yellow('~'),
    recreate: paint.red('±'),
    delete: paint.red('-'),
  };
  return signs[action];
}

/** Groups of lines with a blank line between them. Empty groups are left out. */
export function joinParagraphs(paragraphs: string[][]): string {
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map(joinLines)
    .join('\n');
}
