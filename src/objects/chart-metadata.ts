import { isMap, type Json, type JsonMap } from '../base/json.ts';

const SWITCHES = ['deprecated', 'enabled'];

function asText(value: Json, key?: string): Json {
  if (Array.isArray(value)) return value.map((item) => asText(item));
  if (isMap(value)) return withTextScalars(value);
  const isSwitch = typeof value === 'boolean' && SWITCHES.includes(key ?? '');
  return value === null || isSwitch ? value : String(value);
}

/** Helm reads `appVersion: 2` in Chart.yaml as text, and refuses a release record that has a number there. */
export function withTextScalars(metadata: JsonMap): JsonMap {
  return Object.fromEntries(Object.entries(metadata).map(([key, value = null]) => [key, asText(value, key)]));
}
