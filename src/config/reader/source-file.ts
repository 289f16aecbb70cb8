import type { TazunaError } from '../../base/errors.ts';

/** Where a character of a template's output was written. Text that an action printed maps to that action. */
export interface Origin {
  offset: number;
  printed: boolean;
}

/** A file as the user wrote it, and the YAML that it gives. */
export interface SourceFile {
  /** What its template reads as `.Preview`. */
  preview?: string;
  /** Relative to the working directory. */
  name: string;
  text: string;
  yaml: string;
  /** The offset of each line of `text`. */
  lineStarts: number[];
  /** Maps an offset in `yaml` to one in `text`. */
  originOf(offset: number): Origin;
}

/** An offset in a file's `yaml`. */
export interface Place {
  source: SourceFile;
  offset: number;
  /** Why the value here, which comes from a Terraform state, is only a stand-in. */
  unread?: TazunaError;
}

export interface Position {
  file: string;
  line?: number;
  column?: number;
}

/** The offset at which each part starts once the parts are joined. */
export function startsOf(parts: string[]): number[] {
  let end = 0;
  return parts.map(({ length }) => {
    end += length;
    return end - length;
  });
}

/** Finds the part that contains `offset`, by binary search, and the offset within that part. */
export function locate(starts: number[], offset: number): { index: number; within: number } {
  let [index, last] = [0, starts.length - 1];
  while (index < last) {
    const middle = Math.ceil((index + last) / 2);
    if ((starts[middle] ?? 0) <= offset) index = middle;
    else last = middle - 1;
  }
  return { index, within: offset - (starts[index] ?? 0) };
}

export function untemplated(name: string, text: string): SourceFile {
  const lineStarts = startsOf(text.split(/(?<=\n)/));
  return { name, text, yaml: text, lineStarts, originOf: (offset) => ({ offset, printed: false }) };
}

/** The line and column at which the user wrote what is at `place`. */
export function positionOf({ source, offset }: Place): Required<Position> {
  const { index, within } = locate(source.lineStarts, source.originOf(offset).offset);
  return { file: source.name, line: index + 1, column: within + 1 };
}

export function describePlace(place: Place): string {
  const { file, line } = positionOf(place);
  return `${file}:${line}`;
}

/** A fault in a file's template or YAML. A template function throws it without an offset, and its caller adds one. */
export class SourceError extends Error {
  offset: number | undefined;
  readonly remedy: string | undefined;

  constructor(message: string, offset?: number, remedy?: string) {
    super(message);
    this.offset = offset;
    this.remedy = remedy;
  }
}
