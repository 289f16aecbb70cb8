// The values and the syntax tree of Go's text/template.

/** The project's vars for one environment. */
export interface Vars {
  values: ReadonlyMap<string, string>;
  /** The names that any environment sets. */
  elsewhere: string[];
  /** The value of every other name. Without it, reading one is an error. */
  fallback?: string;
}

/** What `.` is at the top of a file. */
export interface TemplateData {
  Environment: string;
  /** Such as `pr-12`. Absent outside a preview. */
  Preview?: string;
  Vars?: Vars;
}

/** Go's string, int, float64, bool and nil, and the one struct. */
export type Value = string | bigint | number | boolean | null | TemplateData;

/** Runs the functions of a file that reads Terraform state, in which a string may hold tokens for the state's values. */
export interface StateFunctions {
  call(name: string, args: Value[], offset: number): Value;
  isTrue(value: Value): boolean;
  /** With the values that the tokens stand for. */
  lengthOf(text: string): number;
}

export function typeName(value: Value): string {
  if (value === null) return '<nil>';
  const names: Record<string, string> = { string: 'string', bigint: 'int', number: 'float64', boolean: 'bool' };
  return names[typeof value] ?? 'struct';
}

/** `fields` are read from the result in turn: `$x.A.B`. */
export type Operand = { offset: number; fields: string[] } & (
  | { type: 'literal'; value: Value }
  | { type: 'dot' }
  | { type: 'variable'; name: string }
  | { type: 'function'; name: string }
  | { type: 'pipeline'; pipeline: Pipeline }
);

export interface Command {
  head: Operand;
  args: Operand[];
}

export interface Pipeline {
  offset: number;
  /** Receives the result. `assigns` is true for `=`, and false for `:=`, which declares it. */
  variable?: { name: string; assigns: boolean };
  commands: Command[];
}

export interface Branch {
  type: 'if' | 'with' | 'range';
  pipeline: Pipeline;
  body: Statement[];
  otherwise: Statement[];
}

export type Statement = { offset: number } & (
  | { type: 'text'; text: string }
  | { type: 'action'; pipeline: Pipeline }
  | { type: 'template'; name: string; pipeline?: Pipeline }
  | { type: 'break' | 'continue' }
  | Branch
);

export interface Template {
  body: Statement[];
  definitions: Map<string, Statement[]>;
}
