import { TazunaError } from '../../base/errors.ts';
import { isMap, type Json } from '../../base/json.ts';

/** Copies `value`, with each string and each key edited. `keys` lead to `value`, without list indexes. */
export function mapStrings(
  value: Json,
  edit: (text: string, keys: string[]) => Json,
  editKey: (key: string) => string,
  keys: string[] = [],
): Json {
  if (typeof value === 'string') return edit(value, keys);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, edit, editKey, keys));
  if (!isMap(value)) return value;
  const entries = new Map<string, Json>();
  for (const [written, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const key = editKey(written);
    if (entries.has(key)) throw new TazunaError('render', `two keys of ${keys.join('.') || 'it'} become the same`);
    entries.set(key, mapStrings(item, edit, editKey, [...keys, key]));
  }
  return Object.fromEntries(entries);
}
