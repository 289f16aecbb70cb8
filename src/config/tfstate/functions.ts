// The template functions `tfstate` and `tfstateJSON`, and Go's own functions on the tokens that they return.
import { TazunaError } from '../../base/errors.ts';
import { parseAddress } from '../../tfstate/address.ts';
import type { StateFile } from '../../tfstate/state-file.ts';
import { type TerraformStates, undeclaredState } from '../../tfstate/states.ts';
import { jsonText, valueText } from '../../tfstate/value.ts';
import { SourceError } from '../reader/source-file.ts';
import { callFunction, STATE_FUNCTIONS } from '../template/functions.ts';
import { MAX_OUTPUT } from '../template/limits.ts';
import { stringLiteral } from '../template/literals.ts';
import { sprintf } from '../template/printf.ts';
import type { StateFunctions, Value } from '../template/syntax.ts';
import { type Directive, formatValue } from '../template/value-format.ts';
import { type Insert, Tokens, UNREAD } from './tokens.ts';

/** A call that gave no value. `isMistake` means that the call is wrong whatever the state holds. */
export interface Failure {
  error: TazunaError;
  offset: number;
  isMistake: boolean;
}

/** What one run of a template met with. */
export interface Outcome {
  failures: Failure[];
  /** The first state that was called for, but has not been loaded. */
  wanted?: string;
  /** Set if a condition depended on a value that could not be read, so that the output may be the wrong branch. */
  guessed?: TazunaError;
}

const NOT_LOADED = new TazunaError('secret', 'the Terraform state has not been read');

/** These only join their arguments, so the tokens pass through them. */
const JOINING = ['print', 'println'];

export class TemplateFunctions implements StateFunctions {
  readonly tokens = new Tokens();
  readonly loaded = new Map<string, StateFile | TazunaError>();
  /** Undefined until `spec.tfstates` is known. */
  states: TerraformStates | undefined;
  outcome: Outcome = { failures: [] };

  lengthOf(text: string): number {
    return this.tokens.insertsIn(text).reduce((sum, insert) => sum + insert.text.length, text.length);
  }

  isTrue(value: Value): boolean {
    this.#decideBy(this.#insertsOf([value]));
    return Boolean(this.#revealed(value));
  }

  call(name: string, args: Value[], offset: number): Value {
    if (STATE_FUNCTIONS.includes(name)) return this.#read(name, args, offset);
    const inserts = this.#insertsOf(args);
    if (inserts.length === 0 || JOINING.includes(name)) return callFunction(name, args);
    const [format, ...values] = args;
    if (name === 'printf' && typeof format === 'string' && this.#insertsOf([format]).length === 0) {
      return sprintf(format, values, (value, directive) => this.#formatted(value, directive));
    }
    const revealed = args.map((value) => this.#revealed(value));
    // The stand-in may be too short for the indexes.
    const isUnread = inserts.some(({ unread }) => unread);
    const result = (isUnread ? { slice: UNREAD, index: 0n }[name] : undefined) ?? callFunction(name, revealed);
    if (typeof result === 'string') {
      return this.#derived({ text: result, unescaped: name === 'js' ? revealed.join('') : undefined }, inserts);
    }
    this.#decideBy(inserts);
    return result;
  }

  #insertsOf(values: Value[]): Insert[] {
    return values.flatMap((value) => (typeof value === 'string' ? this.tokens.insertsIn(value) : []));
  }

  #revealed(value: Value): Value {
    return typeof value === 'string' ? this.tokens.reveal(value) : value;
  }

  #decideBy(inserts: Insert[]): void {
    this.outcome.guessed ??= inserts.find(({ unread }) => unread)?.unread;
  }

  /** Text that a function made from a secret, such as a part of it, is a secret too. */
  #derived(insert: Insert, sources: Insert[]): string {
    if (sources.some(({ sensitive }) => sensitive)) this.states?.conceal(insert.text);
    return this.tokens.derive(insert, sources);
  }

  /** One argument of printf. The rest of the format is the author's, and may be YAML. */
  #formatted(value: Value, directive: Directive): string {
    const inserts = this.#insertsOf([value]);
    const revealed = this.#revealed(value);
    const text = formatValue(revealed, directive);
    if (inserts.length === 0) return text;
    if (text === revealed) return String(value);
    const isQuoted = directive.verb === 'q' || (directive.verb === 'v' && directive.flags.includes('#'));
    return this.#derived({ text, value: isQuoted ? stringLiteral(text.trim()) : undefined }, inserts);
  }

  #read(name: string, args: Value[], offset: number): string {
    const [source, address, ...more] = args.map((value) => this.#revealed(value));
    if (typeof source !== 'string' || typeof address !== 'string' || more.length > 0) {
      throw new SourceError(`${name} takes two strings`, offset, `Write ${name} "STATE" "output.NAME".`);
    }
    const inserts = this.#insertsOf(args);
    if (inserts.some(({ unread }) => unread)) return this.tokens.derive({ text: UNREAD }, inserts);
    const { states } = this;
    if (!states) return this.tokens.add({ text: UNREAD, unread: NOT_LOADED });
    let isMistake = true;
    try {
      parseAddress(address);
      if (!states.backends.has(source)) throw undeclaredState(source, [...states.backends.keys()]);
      isMistake = false;
      return this.tokens.add(this.#insertFor(states, source, address, name === 'tfstateJSON'));
    } catch (error) {
      if (!(error instanceof TazunaError)) throw error;
      this.outcome.failures.push({ error, offset, isMistake });
      return this.tokens.add({ text: UNREAD, unread: error });
    }
  }

  #insertFor(states: TerraformStates, source: string, address: string, asJson: boolean): Insert {
    const state = this.loaded.get(source);
    if (!state) this.outcome.wanted ??= source;
    if (!state || state instanceof TazunaError) throw state ?? NOT_LOADED;
    const { value, secrets } = states.find(source, state, address, { allowNull: asJson });
    const text = asJson ? jsonText(value) : valueText(value);
    if (text.length <= MAX_OUTPUT) return { text, value, sensitive: secrets.length > 0 };
    throw new TazunaError('config', `${address} is longer than the limit of ${MAX_OUTPUT} characters`, {
      remedy: 'Read a part of it, or use a helmfile var or a provider.',
    });
  }
}
