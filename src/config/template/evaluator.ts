import { SourceError } from '../reader/source-file.ts';
import { callFunction, printed } from './functions.ts';
import { checkLength, checkNesting, MAX_STEPS, pastLimit } from './limits.ts';
import type {
  Branch,
  Command,
  Operand,
  Pipeline,
  StateFunctions,
  Statement,
  Template,
  TemplateData,
  Value,
} from './syntax.ts';
import { typeName } from './syntax.ts';
import { readVar } from './vars.ts';

/** A piece of output. Unless an action `printed` it, the same text is at `offset` in the template. */
export interface Piece {
  text: string;
  offset: number;
  printed: boolean;
}

type Jump = 'break' | 'continue' | undefined;

/** Work on long strings counts as many steps, which bounds both time and memory. */
const CHARACTERS_PER_STEP = 8;
/** Each printf verb counts as this many steps, because formatting a number is slow. */
const STEPS_PER_VERB = 50;
const MAX_ARGUMENTS = 1000;

const WITHOUT_STATE: StateFunctions = { call: callFunction, isTrue: Boolean, lengthOf: ({ length }) => length };

class Evaluator {
  readonly pieces: Piece[] = [];
  readonly #definitions: Template['definitions'];
  readonly #functions: StateFunctions;
  #variables: { name: string; value: Value }[] = [];
  #steps = 0;
  #depth = 0;
  #length = 0;

  constructor(definitions: Template['definitions'], functions: StateFunctions) {
    this.#functions = functions;
    this.#definitions = definitions;
  }

  template(body: Statement[], dot: Value): void {
    const outer = this.#variables;
    this.#variables = [{ name: '$', value: dot }];
    this.#statements(body, dot);
    this.#variables = outer;
  }

  #spend(steps: number, offset: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) throw pastLimit(`the work passes the limit of ${MAX_STEPS} steps`, offset);
  }

  #write(piece: Piece): void {
    this.#length += this.#functions.lengthOf(piece.text);
    checkLength(this.#length, piece.offset);
    if (piece.text) this.pieces.push(piece);
  }

  #statements(body: Statement[], dot: Value): Jump {
    for (const statement of body) {
      const { offset } = statement;
      this.#spend(1, offset);
      checkNesting(this.#depth++, offset);
      const jump = this.#statement(statement, dot);
      this.#depth--;
      if (jump) return jump;
    }
    return undefined;
  }

  #statement(statement: Statement, dot: Value): Jump {
    const { offset } = statement;
    switch (statement.type) {
      case 'text':
        this.#write({ text: statement.text, offset, printed: false });
        return undefined;
      case 'action': {
        const value = this.#pipeline(statement.pipeline, dot);
        if (!statement.pipeline.variable) this.#write({ text: printed(value), offset, printed: true });
        return undefined;
      }
      case 'template': {
        const body = this.#definitions.get(statement.name);
        if (!body) throw new SourceError(`template "${statement.name}" is not defined`, offset);
        this.template(body, statement.pipeline ? this.#pipeline(statement.pipeline, dot) : null);
        return undefined;
      }
      case 'break':
      case 'continue':
        return statement.type;
      default: {
        const scope = this.#variables.length;
        const jump = statement.type === 'range' ? this.#range(statement, dot) : this.#branch(statement, dot);
        this.#variables.length = scope;
        return jump;
      }
    }
  }

  #branch({ type, pipeline, body, otherwise }: Branch, dot: Value): Jump {
    const value = this.#pipeline(pipeline, dot);
    if (!this.#functions.isTrue(value)) return this.#statements(otherwise, dot);
    return this.#statements(body, type === 'with' ? value : dot);
  }

  #range({ pipeline, body, otherwise }: Branch, dot: Value): Jump {
    const value = this.#pipeline(pipeline, dot);
    if (typeof value !== 'bigint' && value !== null) {
      throw new SourceError(`range takes a whole number, not ${typeName(value)}`, pipeline.offset);
    }
    if (value === null || value <= 0n) {
      // As in Go, a `break` in the `else` part ends this range, not the one around it.
      return this.#statements(otherwise, dot) === 'continue' ? 'continue' : undefined;
    }
    const scope = this.#variables.length;
    for (let index = 0n; index < value; index++) {
      this.#spend(1, pipeline.offset);
      if (pipeline.variable) this.#variable(pipeline.variable.name, pipeline.offset).value = index;
      if (this.#statements(body, index) === 'break') break;
      this.#variables.length = scope;
    }
    return undefined;
  }

  #variable(name: string, offset: number): { value: Value } {
    this.#spend(this.#variables.length / CHARACTERS_PER_STEP, offset);
    const variable = this.#variables.findLast((candidate) => candidate.name === name);
    if (!variable) throw new SourceError(`undefined variable ${name}`, offset, 'Declare it first, with ":=".');
    return variable;
  }

  #pipeline({ commands, variable, offset }: Pipeline, dot: Value): Value {
    let piped: Value[] = [];
    for (const command of commands) piped = [this.#command(command, dot, piped)];
    const [value = null] = piped;
    if (variable?.assigns) this.#variable(variable.name, offset).value = value;
    else if (variable) this.#variables.push({ name: variable.name, value });
    return value;
  }

  #command({ head, args }: Command, dot: Value, piped: Value[]): Value {
    const { offset } = head;
    if (head.type === 'function' && head.fields.length === 0) return this.#call(head.name, offset, args, dot, piped);
    if (args.length + piped.length > 0) throw new SourceError('only a function takes arguments', offset);
    if (head.type === 'literal' && head.value === null) throw new SourceError('nil cannot stand alone', offset);
    return this.#operand(head, dot);
  }

  #call(name: string, offset: number, operands: Operand[], dot: Value, piped: Value[]): Value {
    if (operands.length > MAX_ARGUMENTS) throw new SourceError(`more than ${MAX_ARGUMENTS} arguments`, offset);
    const isLogical = name === 'and' || name === 'or';
    const args: Value[] = [];
    for (const operand of operands) {
      const value = this.#operand(operand, dot);
      if (isLogical && this.#functions.isTrue(value) === (name === 'or')) return value;
      args.push(value);
    }
    args.push(...piped);
    if (isLogical && args.length > 0) return args.at(-1) ?? null;
    return this.#callBuiltin(name, args, offset);
  }

  #callBuiltin(name: string, args: Value[], offset: number): Value {
    for (const value of args) this.#spendOn(value, offset);
    if (name === 'printf') this.#spend(STEPS_PER_VERB * (String(args[0]).split('%').length - 1), offset);
    try {
      const result = this.#functions.call(name, args, offset);
      this.#spendOn(result, offset);
      return result;
    } catch (thrown) {
      if (thrown instanceof SourceError) thrown.offset ??= offset;
      throw thrown;
    }
  }

  #spendOn(value: Value, offset: number): void {
    const length = typeof value === 'string' ? this.#functions.lengthOf(value) : 0;
    checkLength(length, offset);
    this.#spend(1 + length / CHARACTERS_PER_STEP, offset);
  }

  #operand(operand: Operand, dot: Value): Value {
    this.#spend(1, operand.offset);
    let value = dot;
    if (operand.type === 'literal') value = operand.value;
    else if (operand.type === 'variable') value = this.#variable(operand.name, operand.offset).value;
    else if (operand.type === 'function') value = this.#call(operand.name, operand.offset, [], dot, []);
    else if (operand.type === 'pipeline') value = this.#pipeline(operand.pipeline, dot);
    return fieldsOf(value, operand.fields, operand.offset);
  }
}

function fieldsOf(owner: Value, [field, ...rest]: string[], offset: number): Value {
  if (field === undefined) return owner;
  const data = typeof owner === 'object' ? owner : null;
  if (data && field === 'Environment') return fieldsOf(data.Environment, rest, offset);
  if (data && field === 'Preview') return fieldsOf(data.Preview ?? '', rest, offset);
  if (data?.Vars && field === 'Vars') {
    const [name, ...others] = rest;
    if (name === undefined) throw new SourceError('.Vars needs a name', offset, 'Read one var, as in .Vars.region.');
    return fieldsOf(readVar(data.Vars, name, offset), others, offset);
  }
  const remedy = ['Environment', 'Preview', 'Vars'].includes(field)
    ? `Inside with and range, write $.${field}. Pass "." to a template that needs it.`
    : 'The only fields are .Environment, .Preview and .Vars.NAME, which are strings.';
  throw new SourceError(`there is no field .${field} here`, offset, remedy);
}

export function evaluate({ body, definitions }: Template, data: TemplateData, functions = WITHOUT_STATE): Piece[] {
  const evaluator = new Evaluator(definitions, functions);
  evaluator.template(body, data);
  return evaluator.pieces;
}
