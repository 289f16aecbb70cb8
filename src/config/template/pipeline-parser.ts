import { suggestion } from '../../base/nearest.ts';
import { SourceError } from '../reader/source-file.ts';
import { FUNCTION_NAMES, STATE_FUNCTIONS } from './functions.ts';
import type { Token } from './lexer.ts';
import { checkNesting } from './limits.ts';
import { characterLiteral, numberLiteral, stringLiteral } from './literals.ts';
import type { Command, Operand, Pipeline, Value } from './syntax.ts';

const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const KNOWN_FUNCTIONS = [...FUNCTION_NAMES, ...STATE_FUNCTIONS];
const LITERALS = { string: stringLiteral, character: characterLiteral, number: numberLiteral };

export function unexpected({ text, offset }: Token): SourceError {
  return new SourceError(`unexpected ${JSON.stringify(text)}`, offset);
}

function unknownFunction({ text, offset }: Token): SourceError {
  const remedy = `Only Go's own functions exist, without sprig: ${FUNCTION_NAMES.join(', ')}. So do ${STATE_FUNCTIONS.join(' and ')}.`;
  return new SourceError(`unknown function "${text}"`, offset, remedy + suggestion(text, KNOWN_FUNCTIONS));
}

/** A cursor over the tokens. It parses the pipeline inside an action; parser.ts handles if, range and the like. */
export class PipelineParser {
  /** The variables in scope. */
  variables = ['$'];
  readonly #tokens: Token[];
  #next = 0;
  #depth = 0;

  constructor(tokens: Token[]) {
    this.#tokens = tokens;
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? { type: 'end-of-file', text: '', offset: 0, spaced: false };
  }

  take(): Token {
    const token = this.peek();
    this.#next++;
    return token;
  }

  /** Takes the next token of an action if it is `text`. */
  accept(text: string): boolean {
    const matches = this.peek().text === text;
    if (matches) this.#next++;
    return matches;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw unexpected(this.peek());
  }

  nested<T>(offset: number, parse: () => T): T {
    checkNesting(++this.#depth, offset);
    const result = parse();
    this.#depth--;
    return result;
  }

  /** Reads up to and including `closer`. */
  pipeline(closer: '}}' | ')'): Pipeline {
    const { offset } = this.peek();
    const variable = this.#declaration();
    const commands: Command[] = [];
    while (!this.accept(closer)) {
      const command = this.#command();
      const { type, fields } = command.head;
      if (commands.length > 0 && (type === 'literal' || (type === 'dot' && fields.length === 0))) {
        throw new SourceError('only a function can follow "|"', command.head.offset);
      }
      commands.push(command);
      if (!this.accept('|') && this.peek().text !== closer) throw unexpected(this.peek());
    }
    if (commands.length === 0) throw new SourceError('a value is missing', offset);
    return { offset, variable, commands };
  }

  #declaration(): Pipeline['variable'] {
    const operator = this.peek(1).text;
    if (this.peek().type !== 'variable' || (operator !== ':=' && operator !== '=')) return undefined;
    const { text } = this.take();
    this.take();
    this.variables.push(text);
    return { name: text, assigns: operator === '=' };
  }

  #command(): Command {
    const head = this.#operand();
    const args: Operand[] = [];
    while (!['|', ')', '}}'].includes(this.peek().text)) {
      if (!this.peek().spaced) throw unexpected(this.peek());
      args.push(this.#operand());
    }
    return { head, args };
  }

  #operand(): Operand {
    const operand = this.#term(this.take());
    while (this.peek().type === 'field' && !this.peek().spaced) {
      const bareDot = operand.type === 'dot' && operand.fields.length === 0;
      if (operand.type === 'literal' || bareDot) throw unexpected(this.peek());
      operand.fields.push(this.take().text.slice(1));
    }
    return operand;
  }

  #term(token: Token): Operand {
    const { type, text, offset } = token;
    if (type === 'field') return { type: 'dot', offset, fields: [text.slice(1)] };
    if (text === '.') return { type: 'dot', offset, fields: [] };
    if (text === '(')
      return { type: 'pipeline', pipeline: this.nested(offset, () => this.pipeline(')')), offset, fields: [] };
    if (type === 'variable') {
      if (this.variables.includes(text)) return { type, name: text, offset, fields: [] };
      throw new SourceError(`undefined variable ${text}`, offset, `Declare it first: {{ ${text} := ... }}.`);
    }
    if (type === 'word') {
      const value = CONSTANTS.get(text);
      if (value !== undefined) return { type: 'literal', value, offset, fields: [] };
      if (!KNOWN_FUNCTIONS.includes(text)) throw unknownFunction(token);
      return { type: 'function', name: text, offset, fields: [] };
    }
    if (type !== 'string' && type !== 'character' && type !== 'number') throw unexpected(token);
    const value = LITERALS[type](text);
    if (value === undefined) throw new SourceError(`${text} is not a valid ${type}`, offset);
    return { type: 'literal', value, offset, fields: [] };
  }
}
