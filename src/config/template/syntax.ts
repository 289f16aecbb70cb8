import type { Value } from './values.ts';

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
  variables: string[];
  /** `=` as opposed to `:=`. */
  assigns: boolean;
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
