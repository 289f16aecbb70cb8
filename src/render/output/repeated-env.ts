// Removes repeated names from a container's `env`, without changing the environment that the kubelet computes.
import { isMap, type Json, type JsonMap, stringAt } from '../../base/json.ts';

/** `$(NAME)` refers to an earlier variable, and `$$` is an escaped dollar sign. */
const TOKEN = /\$\$|\$\(([^)]*)\)/g;

function referencesIn(entry: Json): string[] {
  return [...(stringAt(entry, 'value') ?? '').matchAll(TOKEN)].flatMap(([, name]) => name ?? []);
}

function withReplacement(entry: Json, name: string, text: string): Json {
  if (!isMap(entry) || typeof entry.value !== 'string') return entry;
  return { ...entry, value: entry.value.replace(TOKEN, (token, found) => (found === name ? text : token)) };
}

/** Whether the entry's text expands to the same value after the entries of `between` as before them. */
function canInline(entry: JsonMap, between: Json[]): boolean {
  if (entry.valueFrom || (stringAt(entry, 'value') ?? '').replace(TOKEN, '').includes('$')) return false;
  return !referencesIn(entry).some((name) => between.some((other) => stringAt(other, 'name') === name));
}

function unusedName(name: string, env: Json[]): string {
  for (let number = 1; ; number++) {
    const candidate = `${name}_EARLIER_${number}`;
    if (!env.some((entry) => stringAt(entry, 'name') === candidate)) return candidate;
  }
}

/**
 * Keeps the last entry of each name. A `$(NAME)` that refers to an earlier entry is replaced by that entry's value.
 * Where that is impossible, as for a `valueFrom`, the earlier entry is kept under another name.
 */
export function withoutRepeatedEnv(original: Json[]): { env: Json[]; remarks: string[] } {
  const remarks = new Set<string>();
  const kept: Json[] = [];
  let rest = original;
  while (rest.length > 0) {
    const [entry = null, ...later] = rest;
    const name = stringAt(entry, 'name');
    const next = later.findIndex((other) => stringAt(other, 'name') === name);
    rest = later;
    if (!isMap(entry) || name === undefined || next < 0) {
      kept.push(entry);
      continue;
    }
    remarks.add(`repeats ${name}, and the last value counts`);
    const lastReader = later.findLastIndex((other, index) => index <= next && referencesIn(other).includes(name));
    if (lastReader < 0) continue;
    let text = stringAt(entry, 'value') ?? '';
    if (!canInline(entry, later.slice(0, lastReader))) {
      const alias = unusedName(name, [...kept, ...later]);
      kept.push({ ...entry, name: alias });
      remarks.add(`keeps an earlier value of ${name} as ${alias}, because another variable refers to it`);
      text = `$(${alias})`;
    }
    rest = later.map((other, index) => (index <= lastReader ? withReplacement(other, name, text) : other));
  }
  return { env: kept, remarks: [...remarks] };
}
