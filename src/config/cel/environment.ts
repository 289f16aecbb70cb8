// The CEL library, adjusted to behave as Kubernetes' CEL does.
import { Environment, type EnvironmentOptions } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { messageOf } from '../../base/errors.ts';
import { isMap, type Json } from '../../base/json.ts';

/** The library takes a JavaScript number for a double, but in Kubernetes a JSON integer is a CEL int. */
export function toCel(value: Json | undefined): unknown {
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
export function reasonOf(thrown: unknown): string {
  return messageOf(thrown)
    .replace(/\n[\s\S]*/, '')
    .replaceAll('re2Find', 'matches');
}

export function createEnvironment(options: EnvironmentOptions): Environment {
  return new Environment({ homogeneousAggregateLiterals: false, ...options })
    .registerFunction('string.re2Find(string): bool', re2Find)
    .registerFunction('re2Find(string, string): bool', re2Find);
}

/** The text for `environment` to parse, and why it is no valid boolean expression, if it is not. */
export function checkedCondition(environment: Environment, cel: string): { expression: string; fault?: string } {
  const expression = withRe2Matches(cel);
  const { valid, type, error } = environment.check(expression);
  if (!valid) return { expression, fault: reasonOf(error) };
  return type === 'bool' || type === 'dyn' ? { expression } : { expression, fault: `its type is ${type}, not bool` };
}
