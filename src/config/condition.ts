import { Environment } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { messageOf, TazunaError } from '../base/errors.ts';
import { isMap, type Json } from '../base/json.ts';
import type { KubeObject } from '../objects/object.ts';

/** What an expression can name: the whole `object`, or its top-level fields, as in Flux. */
type Variables = 'object' | 'fields';

const REMEDIES: Record<Variables, string> = {
  object: 'Write a CEL expression over `object` that is true or false, such as object.status.readyReplicas >= 1.',
  fields: "Write a CEL expression over the object's fields that is true or false, such as status.phase == 'Ready'.",
};

/** The library takes a JavaScript number for a double, but in Kubernetes a JSON integer is a CEL int. */
function toCel(value: Json | undefined): unknown {
  if (typeof value === 'number' && Number.isInteger(value)) return BigInt(value);
  if (Array.isArray(value)) return value.map(toCel);
  if (!isMap(value)) return value;
  return new Map(Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, toCel(item)]])));
}

const STRING_OR_MATCHES =
  /[rR](?:"""[\s\S]*?"""|'''[\s\S]*?'''|"[^"]*"|'[^']*')|("""|'''|"|')(?:\\[\s\S]|[^\\])*?\1|\bmatches(?=\s*\()/g;

/**
 * Renames calls of `matches` to `re2Find`. CEL specifies RE2, but the library's `matches` uses JavaScript's RegExp and
 * cannot be overridden.
 */
function withRe2Matches(cel: string): string {
  return cel.replace(STRING_OR_MATCHES, (token) => (token === 'matches' ? 're2Find' : token));
}

function re2Find(text: string, pattern: string): boolean {
  return RE2JS.compile(pattern).matcher(text).find();
}

/** The first line of the library's message. The lines after it only quote the expression. */
function reasonOf(thrown: unknown): string {
  return messageOf(thrown)
    .replace(/\n[\s\S]*/, '')
    .replaceAll('re2Find', 'matches');
}

/** Throws if `cel` is not a boolean expression. The returned function throws if it fails, as on a missing key. */
export function compileCondition(cel: string, variables: Variables = 'object'): (object: KubeObject) => boolean {
  const remedy = REMEDIES[variables];
  const byField = variables === 'fields';
  const environment = new Environment({
    homogeneousAggregateLiterals: false,
    unlistedVariablesAreDyn: byField,
    enableOptionalTypes: byField,
  })
    .registerVariable('object', 'dyn')
    .registerFunction('string.re2Find(string): bool', re2Find)
    .registerFunction('re2Find(string, string): bool', re2Find);
  const expression = withRe2Matches(cel);
  const { valid, type, error } = environment.check(expression);
  if (!valid || (type !== 'bool' && type !== 'dyn')) {
    const reason = valid ? `its type is ${type}, not bool` : reasonOf(error);
    throw new TazunaError('config', `the condition is not valid: ${reason}`, { remedy });
  }
  const evaluate = environment.parse(expression);
  return (object) => {
    let result: unknown;
    try {
      result = evaluate(
        Object.fromEntries(Object.entries(byField ? object : { object }).map(([name, value]) => [name, toCel(value)])),
      );
    } catch (cause) {
      throw new TazunaError('apply', `the condition cannot be evaluated: ${reasonOf(cause)}`, { cause });
    }
    if (typeof result === 'boolean') return result;
    throw new TazunaError('apply', 'the condition is neither true nor false', { remedy });
  };
}
