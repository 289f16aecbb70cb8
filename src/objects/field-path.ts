import { dig, isMap, type Json } from '../base/json.ts';

/** Selects the item of a list whose `key` field is `value`. */
export interface ItemKey {
  key: string;
  value: string;
}
export type PathStep = string | ItemKey;
export type FieldPath = readonly PathStep[];

export interface Leaf {
  path: FieldPath;
  value: Json;
}

const LIST_KEYS = ['name', 'mountPath', 'containerPort', 'port'];

/** The field that tells a list's items apart. A list without one is a single value. */
export function listKeyOf(list: Json[]): string | undefined {
  if (list.length === 0 || !list.every(isMap)) return undefined;
  return LIST_KEYS.find((key) => {
    const values = list.map((item) => item[key]);
    const scalar = values.every((value) => typeof value === 'string' || typeof value === 'number');
    return scalar && new Set(values.map(String)).size === list.length;
  });
}

const PLAIN_KEY = /^[A-Za-z_][\w-]*$/;
const PLAIN_VALUE = /^[\w./-]+$/;

function formatStep(step: PathStep, first: boolean): string {
  if (typeof step !== 'string') {
    return `[${step.key}=${PLAIN_VALUE.test(step.value) ? step.value : JSON.stringify(step.value)}]`;
  }
  if (!PLAIN_KEY.test(step)) return `[${JSON.stringify(step)}]`;
  return first ? step : `.${step}`;
}

/** `spec.containers[name=api].image`, `data["tls.key"]`. Fingerprints and state depend on this exact form. */
export function formatPath(path: FieldPath): string {
  return path.map((step, index) => formatStep(step, index === 0)).join('');
}

const STEP = /\.?([A-Za-z_][\w-]*)|\[("(?:[^"\\]|\\.)*")\]|\[(\w+)=("(?:[^"\\]|\\.)*"|[^\]"]+)\]/y;

/** The inverse of `formatPath`; undefined for text that is no path. */
export function parsePath(text: string): FieldPath | undefined {
  const unquote = (word: string): string => (word.startsWith('"') ? (JSON.parse(word) as string) : word);
  const path: PathStep[] = [];
  STEP.lastIndex = 0;
  try {
    while (STEP.lastIndex < text.length) {
      const match = STEP.exec(text);
      if (!match) return undefined;
      const [, plain, quoted, key, value = ''] = match;
      path.push(key ? { key, value: unquote(value) } : unquote(plain ?? quoted ?? ''));
    }
  } catch {
    return undefined;
  }
  return path.length > 0 ? path : undefined;
}

/** The fields of a map, or the items of a keyed list. Empty for any other value. */
function childrenOf(value: Json): [PathStep, Json | undefined][] {
  if (!Array.isArray(value)) return isMap(value) ? Object.entries(value) : [];
  const key = listKeyOf(value);
  return key ? value.map((item) => [{ key, value: String(dig(item, key)) }, item]) : [];
}

/** Every leaf of a value. Scalars, empty maps and unkeyed lists are leaves. */
export function listLeaves(root: Json | undefined): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (value: Json | undefined, path: FieldPath): void => {
    if (value === undefined) return;
    const children = childrenOf(value);
    if (children.length === 0) leaves.push({ path, value });
    for (const [step, child] of children) visit(child, [...path, step]);
  };
  visit(root, []);
  return leaves;
}

/** The same leaves by their formatted paths, which take longer to make than the list. */
export function leavesOf(root: Json | undefined): Map<string, Leaf> {
  const leaves = new Map<string, Leaf>();
  const visit = (value: Json | undefined, path: FieldPath, text: string): void => {
    if (value === undefined) return;
    const children = childrenOf(value);
    if (children.length === 0) leaves.set(text, { path, value });
    for (const [step, child] of children) visit(child, [...path, step], text + formatStep(step, path.length === 0));
  };
  visit(root, [], '');
  return leaves;
}

function indexOfItem(list: Json[], { key, value }: ItemKey): number {
  return list.findIndex((item) => isMap(item) && item[key] !== undefined && String(item[key]) === value);
}

export function valueAt(root: Json | undefined, path: FieldPath): Json | undefined {
  let current = root;
  for (const step of path) {
    if (typeof step === 'string') current = dig(current, step);
    else current = Array.isArray(current) ? current[indexOfItem(current, step)] : undefined;
  }
  return current;
}

function withField(current: Json | undefined, field: string, child: Json | undefined): Json | undefined {
  if (child !== undefined) return { ...(isMap(current) ? current : {}), [field]: child };
  return isMap(current) ? Object.fromEntries(Object.entries(current).filter(([key]) => key !== field)) : current;
}

function put(current: Json | undefined, [step, ...rest]: FieldPath, value: Json | undefined): Json | undefined {
  if (step === undefined) return value;
  if (typeof step === 'string') return withField(current, step, put(dig(current, step), rest, value));
  const list = Array.isArray(current) ? current : [];
  const index = indexOfItem(list, step);
  if (index < 0) return rest.length === 0 && value !== undefined ? [...list, value] : current;
  const child = put(list[index], rest, value);
  return child === undefined ? list.toSpliced(index, 1) : list.with(index, child);
}

/**
 * A copy of `root` with `value` at `path`, sharing all that is untouched. `undefined` removes the field.
 * Missing maps on the way are created; a missing list item on the way leaves `root` as it is.
 */
export function withValueAt<T extends Json>(root: T, path: FieldPath, value: Json | undefined): T {
  return put(root, path, value) as T;
}

/** Whether `path` is one of `prefixes` or lies under one. */
export function isWithin(path: FieldPath, prefixes: FieldPath[]): boolean {
  return prefixes.some((prefix) => formatPath(path.slice(0, prefix.length)) === formatPath(prefix));
}
