import { oneLine } from '../../base/printable.ts';

interface ColumnOptions {
  /** The least width of each column. */
  widths?: number[];
  /** Spaces between columns; two unless given. */
  gap?: number;
}

/** Rows as left-aligned lines. A column grows to its widest cell, and an empty cell shows `-`. */
export function formatColumns(rows: string[][], { widths = [], gap = 2 }: ColumnOptions = {}): string[] {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell) || '-'));
  const widest = [...widths];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widest[column] = Math.max(widest[column] ?? 0, cell.length);
  }
  return cells.map((row) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd((widest[column] ?? 0) + gap) : cell)).join(''),
  );
}
