// Which fields of an object are sensitive by its kind or its annotations.
import { exec, type JsonValue } from 'jsonpath-rfc9535';
import { dig, isMap, type Json, mapAt } from '../../base/json.ts';
import { type FieldPath, listKeyOf, listLeaves, type PathStep } from '../../objects/field-path.ts';
import { isSecret, type KubeObject } from '../../objects/object.ts';

export interface Sensitivity {
  /** Every value of the object is sensitive. */
  sensitive: boolean;
  /** RFC 9535 queries. */
  sensitivePaths: string[];
}

const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** The library reports keys as RFC 9535 writes them in a normalized path. */
function unescapeKey(key: string): string {
  return key.replace(/\\(?:u([\da-f]{4})|(.))/g, (_, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? letter),
  );
}

/** What the queries select, each with the keys and list positions that lead to it. */
export function selectNodes(object: KubeObject, queries: string[]): { route: (string | number)[]; value: Json }[] {
  const nodes: { route: (string | number)[]; value: Json }[] = [];
  for (const query of queries) {
    exec(object as JsonValue, query, (value, path) => {
      nodes.push({ route: path.map((step) => (typeof step === 'string' ? unescapeKey(step) : step)), value });
    });
  }
  return nodes;
}

/** The leaves, as `leavesOf` gives them, that the queries select wholly or in part. */
export function sensitiveFieldPaths(object: KubeObject, sensitivePaths: string[]): FieldPath[] {
  return selectNodes(object, sensitivePaths).flatMap(({ route }) => {
    const path: PathStep[] = [];
    let current: Json | undefined = object;
    for (const step of route) {
      if (Array.isArray(current)) {
        const key = listKeyOf(current);
        if (key === undefined) return [path];
        current = current[Number(step)];
        path.push({ key, value: String(dig(current, key)) });
      } else {
        current = dig(current, String(step));
        path.push(String(step));
      }
    }
    return listLeaves(current).map((leaf) => [...path, ...leaf.path]);
  });
}

/** Fields that hold Kubernetes keywords or names. Registering their values would hide them in every diff. */
const VOCABULARY =
  /^(?:apiVersion|kind|metadata|name|namespace|image|type|protocol|operator|selector|resources|mountPath|.+(?:Policy|Name|Ref))$/;

/** Every string, number and boolean in `value`, as text. Fields whose key matches `skipped` are left out. */
export function scalarsOf(value: Json | undefined, skipped?: RegExp): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => scalarsOf(item, skipped));
  if (!isMap(value)) return value === undefined || value === null ? [] : [String(value)];
  return Object.entries(value).flatMap(([key, child]) => (skipped?.test(key) ? [] : scalarsOf(child, skipped)));
}

/**
 * Values in a Secret that are not registered, such as a port or a Service's name, by the last word of the key and the
 * shape of the value. Names, images and ports repeat them, so hiding them would make diffs unreadable.
 */
const CONNECTION_DETAILS: [key: RegExp, value: RegExp][] = [
  [/^port$/, /^\d{1,5}$/],
  [/^(?:type|provider|engine|driver|protocol|scheme)$/, /^[a-z]{1,12}$/],
  [/^host(?:name)?$/, /^[a-z][a-z\d-]*(?:\.[a-z\d-]+\.svc(?:\.cluster\.local)?)?$/],
  [/^(?:user(?:name)?|database|db(?:name)?)$/, /^(?:postgres|mysql|mariadb|mongodb|redis|elastic|root)$/],
];

function isConnectionDetail(key: string, value: string): boolean {
  const lastWord = key.toLowerCase().replace(/^.*[-_.]/, '');
  return CONNECTION_DETAILS.some(([keys, values]) => keys.test(lastWord) && values.test(value));
}

function decoded(encoded: string): string[] {
  const bytes = Buffer.from(encoded, 'base64');
  // Binary data and malformed base64 can show only as they are written.
  return Buffer.from(bytes.toString()).toString('base64') === encoded ? [bytes.toString()] : [encoded, String(bytes)];
}

function secretDataOf(secret: KubeObject): string[] {
  const valuesOf = (entries: Json | undefined, read: (written: string) => string[]): string[] =>
    Object.entries(isMap(entries) ? entries : { entries }).flatMap(([key, value]) =>
      scalarsOf(value)
        .flatMap(read)
        .filter((text) => !isConnectionDetail(key, text)),
    );
  return [...valuesOf(secret.data, decoded), ...valuesOf(secret.stringData, (text) => [text])];
}

/** The values of an object to register with the redactor: a Secret's decoded data, and what is marked sensitive. */
export function sensitiveValuesOf(object: KubeObject, { sensitive, sensitivePaths }: Sensitivity): string[] {
  const values = selectNodes(object, sensitivePaths).flatMap(({ value }) => scalarsOf(value));
  if (isSecret(object)) return [...new Set([...values, ...secretDataOf(object)])];
  if (!sensitive) return values;
  const others = scalarsOf(object, VOCABULARY).filter((value) => !/^\d{1,5}$/.test(value));
  return [...new Set([...values, ...scalarsOf(mapAt(object, 'data')), ...others])];
}
