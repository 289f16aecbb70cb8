import colors from 'picocolors';
import { printable, withVisibleControls } from './printable.ts';

export interface TextOptions {
  color: boolean;
}

export type Paint = ReturnType<typeof colors.createColors>;

export function paintFor({ color }: TextOptions): Paint {
  return colors.createColors(color);
}

/** Lines as a view returns them: each ends in a line feed. */
export function joinLines(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

/** Foreign text of any number of lines, for a place where later lines must stand `width` columns in. */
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
