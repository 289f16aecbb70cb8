/** Where a character of a template's output was written. Text that an action printed maps to that action. */
export interface Origin {
  offset: number;
  printed: boolean;
}

/** A file as the user wrote it, and the YAML that it gives. */
export interface SourceFile {
  /** Relative to the working directory. */
  name: string;
  text: string;
  yaml: string;
  /** From an offset in `yaml` to one in `text`. */
  originOf(offset: number): Origin;
}

/** An offset in a file's `yaml`. */
export interface Place {
  source: SourceFile;
  offset: number;
}

export interface Position {
  file: string;
  line?: number;
  column?: number;
}

export function untemplated(name: string, text: string): SourceFile {
  return { name, text, yaml: text, originOf: (offset) => ({ offset, printed: false }) };
}

/** The line and column at which the user wrote what is at `place`. */
export function positionOf({ source, offset }: Place): Required<Position> {
  const before = source.text.slice(0, source.originOf(offset).offset);
  return { file: source.name, line: before.split('\n').length, column: before.length - before.lastIndexOf('\n') };
}

export function describePlace(place: Place): string {
  const { file, line } = positionOf(place);
  return `${file}:${line}`;
}
