import { SourceError } from '../reader/source-file.ts';
import { lex, type Token } from './lexer.ts';
import { stringLiteral } from './literals.ts';
import { PipelineParser, unexpected } from './pipeline-parser.ts';
import type { Branch, Pipeline, Statement, Template } from './syntax.ts';

function isBlank(body: Statement[]): boolean {
  return body.every((statement) => statement.type === 'text' && statement.text.trim() === '');
}

class Parser {
  readonly #cursor: PipelineParser;
  readonly #definitions = new Map<string, Statement[]>();
  #inLoop = false;

  constructor(text: string) {
    this.#cursor = new PipelineParser(lex(text));
  }

  template(): Template {
    return { body: this.#statements(undefined), definitions: this.#definitions };
  }

  /** Reads the body of `opener` up to the word `else` or `end`; without an opener, the whole file. */
  #statements(opener: Token | undefined): Statement[] {
    const cursor = this.#cursor;
    const body: Statement[] = [];
    for (let token = cursor.take(); token.type !== 'end-of-file'; token = cursor.take()) {
      const { offset, text } = token;
      const word = cursor.peek();
      if (token.type === 'text') body.push({ type: 'text', text, offset });
      else if (word.text === 'else' || word.text === 'end') {
        if (opener) return body;
        throw new SourceError(`{{ ${word.text} }} has no if, with or range before it`, offset, 'Remove it.');
      } else if (word.text === 'define' && !opener) {
        cursor.take();
        const name = this.#name();
        cursor.expect('}}');
        this.#define(name, word);
      } else body.push(this.#action(offset));
    }
    if (opener) throw new SourceError(`{{ ${opener.text} }} has no {{ end }}`, opener.offset, 'Add {{ end }}.');
    return body;
  }

  #action(offset: number): Statement {
    const cursor = this.#cursor;
    const word = cursor.peek();
    switch (word.text) {
      case 'if':
      case 'with':
      case 'range':
        return { offset, ...this.#branch(word.text, cursor.take()) };
      case 'break':
      case 'continue':
        if (!this.#inLoop) throw new SourceError(`{{ ${word.text} }} is outside a range`, offset);
        cursor.take();
        cursor.expect('}}');
        return { type: word.text, offset };
      case 'template':
      case 'block': {
        cursor.take();
        const name = this.#name();
        const pipeline = word.text === 'template' && cursor.accept('}}') ? undefined : cursor.pipeline('}}');
        if (word.text === 'block') this.#define(name, word);
        return { type: 'template', name, pipeline, offset };
      }
      case 'define':
        throw new SourceError('{{ define }} is inside another action', offset, 'Move it to the top level.');
      default:
        return { type: 'action', pipeline: cursor.pipeline('}}'), offset };
    }
  }

  #branch(type: Branch['type'], opener: Token): Branch {
    const cursor = this.#cursor;
    return cursor.nested(opener.offset, () => {
      const [scope, inLoop] = [cursor.variables.length, this.#inLoop];
      const pipeline = type === 'range' ? this.#rangePipeline() : cursor.pipeline('}}');
      this.#inLoop ||= type === 'range';
      const body = this.#statements(opener);
      this.#inLoop = inLoop;
      const otherwise = this.#otherwise(type, opener);
      cursor.variables.length = scope;
      return { type, pipeline, body, otherwise };
    });
  }

  /** Refuses `range $i, $x :=`. That form is for lists and maps, and no value here is one. */
  #rangePipeline(): Pipeline {
    const comma = this.#cursor.peek(1);
    if (comma.text !== ',') return this.#cursor.pipeline('}}');
    throw new SourceError('a range over a number has one variable', comma.offset, 'Write {{ range $i := 3 }}.');
  }

  #otherwise(type: Branch['type'], opener: Token): Statement[] {
    const cursor = this.#cursor;
    let body: Statement[] = [];
    if (cursor.accept('else')) {
      const { offset, text } = cursor.peek();
      // `else if` and `else with` share their opener's `end`.
      if (text === type && type !== 'range') return [{ offset, ...this.#branch(type, cursor.take()) }];
      cursor.expect('}}');
      body = this.#statements(opener);
    }
    this.#end();
    return body;
  }

  #end(): void {
    this.#cursor.expect('end');
    this.#cursor.expect('}}');
  }

  #name(): string {
    const token = this.#cursor.take();
    const name = token.type === 'string' ? stringLiteral(token.text) : undefined;
    if (name === undefined) throw unexpected(token);
    return name;
  }

  #define(name: string, opener: Token): void {
    const cursor = this.#cursor;
    const outer = [cursor.variables, this.#inLoop] as const;
    [cursor.variables, this.#inLoop] = [['$'], false];
    const body = cursor.nested(opener.offset, () => this.#statements(opener));
    this.#end();
    [cursor.variables, this.#inLoop] = outer;
    const earlier = this.#definitions.get(name);
    if (!earlier || isBlank(earlier)) this.#definitions.set(name, body);
    else if (!isBlank(body)) throw new SourceError(`template "${name}" is defined twice`, opener.offset);
  }
}

export function parseTemplate(text: string): Template {
  return new Parser(text).template();
}
