// Hides values on both sides of a change. The sides are compared first, so that a hidden change still shows.

import { groupBy } from '../../base/group-by.ts';
import { canonicalJson, dig, isMap, type Json, type JsonMap, jsonEqual } from '../../base/json.ts';
import { withVisibleControls } from '../../base/printable.ts';
import { listKeyOf } from '../../objects/field-path.ts';
import { HIDDEN, type Redactor } from '../../secrets/redaction/redactor.ts';

export const HIDDEN_CHANGED = '(hidden, changed)';

/** The places to hide in a value, as a tree of keys and list positions. */
export interface Marks {
  hidden: boolean;
  children: Map<string | number, Marks>;
}

export interface Side {
  value: Json | undefined;
  marks?: Marks | undefined;
}

type Pair = [before: Json | undefined, after: Json | undefined];

export function marksOf(routes: (string | number)[][]): Marks {
  const root: Marks = { hidden: false, children: new Map() };
  for (const route of routes) {
    let node = root;
    for (const step of route) {
      const child = node.children.get(step) ?? { hidden: false, children: new Map() };
      node.children.set(step, child);
      node = child;
    }
    node.hidden = true;
  }
  return root;
}

const ABSENT: Side = { value: undefined };
/** Annotations that copy the whole object, or may be the hash of a guessable secret. */
export const COPY_ANNOTATION = /^(?:kubectl\.kubernetes\.io\/last-applied-configuration|kapp\.k14s\.io\/original)$/;
const CHECKSUM = /^(?:sha256[:-])?[\da-f]{64}\s*$/i;
const SETTING_NAME = /^[\s"'-]*\w[\w.-]*["']?\s*[:=]\s*/;

function childOf({ value, marks }: Side, step: string | number | undefined): Side {
  if (step === undefined) return ABSENT;
  const child = Array.isArray(value) ? value[Number(step)] : dig(value, String(step));
  return { value: child, marks: marks?.children.get(step) };
}

/** Hides the lines that `other` lacks. The name of a setting stays visible if `other` has that name too. */
function hideOwnLines(text: string, other: string, placeholder: string): string {
  const nameOf = (line: string): string => SETTING_NAME.exec(line)?.[0] ?? '';
  const unmarked = (line: string): string => line.replaceAll(HIDDEN_CHANGED, HIDDEN);
  const otherLines = new Set(unmarked(other).split('\n'));
  const otherNames = new Set([...otherLines].map(nameOf));
  const hide = (line: string): string => (otherNames.has(nameOf(line)) ? nameOf(line) : '') + placeholder;
  return text
    .split('\n')
    .map((line) => (line === '' || otherLines.has(unmarked(line)) ? line : hide(line)))
    .join('\n');
}

/**
 * If only one side has a known secret, hides the lines that differ on the other side too. They may have the same secret
 * before or after a rotation, which the redactor does not know.
 */
function maskTexts(before: string, after: string, redactor: Redactor): Pair {
  const oldSecrets = new Set<string>();
  const newSecrets = new Set<string>();
  const oldText = redactor.text(before, (secret) => {
    oldSecrets.add(secret);
    return HIDDEN;
  });
  const newText = redactor.text(after, (secret) => {
    newSecrets.add(secret);
    return oldSecrets.has(secret) ? HIDDEN : HIDDEN_CHANGED;
  });
  const gained = [...newSecrets].some((secret) => !oldSecrets.has(secret));
  const lost = [...oldSecrets].some((secret) => !newSecrets.has(secret));
  const shownOld = gained ? hideOwnLines(oldText, newText, HIDDEN) : oldText;
  const shownNew = lost ? hideOwnLines(newText, oldText, HIDDEN_CHANGED) : newText;
  return [shownOld, shownOld === shownNew ? shownNew.replaceAll(HIDDEN, HIDDEN_CHANGED) : shownNew];
}

function maskScalars(before: Json | undefined, after: Json | undefined, hide: boolean, redactor: Redactor): Pair {
  const differ = before !== undefined && after !== undefined && before !== after;
  if (differ && !hide && typeof before === 'string' && typeof after === 'string') {
    return maskTexts(before, after, redactor);
  }
  const hidden = hide || (differ && redactor.holdsSecret([before, after]));
  const shown = (value: Json | undefined, placeholder: string): Json | undefined => {
    if (value === undefined) return undefined;
    return hidden ? placeholder : redactor.value(value);
  };
  return [shown(before, HIDDEN), shown(after, differ ? HIDDEN_CHANGED : HIDDEN)];
}

function maskMaps(before: Side, after: Side, hide: boolean, redactor: Redactor, field: string): Pair {
  const keys = new Set([before.value, after.value].flatMap((value) => (isMap(value) ? Object.keys(value) : [])));
  // Without a prototype, a key named `__proto__` is a key like any other.
  const [oldMap, newMap]: [JsonMap, JsonMap] = [Object.create(null), Object.create(null)];
  for (const key of keys) {
    const sides = [childOf(before, key), childOf(after, key)] as const;
    const revealing =
      field === 'annotations' &&
      (COPY_ANNOTATION.test(key) || sides.some(({ value }) => typeof value === 'string' && CHECKSUM.test(value)));
    const [oldValue, newValue] = maskSides(...sides, redactor, hide || revealing, key);
    const name = redactor.name(key);
    if (oldValue !== undefined) oldMap[name] = oldValue;
    if (newValue !== undefined) newMap[name] = newValue;
  }
  return [before.value && { ...oldMap }, after.value && { ...newMap }];
}

/** For each item of `after`, its position in `before`: by the list's key, or else by equality and then by order. */
function counterparts(before: Json[], after: Json[], key: string | undefined): (number | undefined)[] {
  if (before.length === 0 || after.length === 0) return after.map(() => undefined);
  const identify = (item: Json): string => canonicalJson(key === undefined ? item : dig(item, key));
  const positions = groupBy([...before.keys()].reverse(), (index) => identify(before[index] ?? null));
  const found = after.map((item) => positions.get(identify(item))?.pop());
  if (key !== undefined) return found;
  const spare = [...positions.values()].flat().sort((a, b) => b - a);
  return found.map((index) => index ?? spare.pop());
}

/** With `uncertain`, an old item that changed is hidden whole, unless it has a known secret to hide by value. */
function maskItem(old: Side, now: Side, hide: boolean, uncertain: boolean, redactor: Redactor): [Json, Json] {
  const [oldItem = null, newItem = null] = maskSides(old, now, redactor, hide);
  const suspect = uncertain && !jsonEqual(old.value, now.value) && !redactor.holdsSecret(old.value ?? null);
  return [suspect ? (maskSides(old, now, redactor, true)[0] ?? null) : oldItem, newItem];
}

function maskLists(before: Side, after: Side, hide: boolean, redactor: Redactor): Pair {
  const oldItems = Array.isArray(before.value) ? before.value : [];
  const newItems = Array.isArray(after.value) ? after.value : [];
  const key = listKeyOf(oldItems) === listKeyOf(newItems) ? listKeyOf(newItems) : undefined;
  const positions = counterparts(oldItems, newItems, key);
  const paired = new Set(positions);
  const pairs = [
    ...positions.map((from, to) => ({ from, to })),
    ...oldItems.flatMap((_, from) => (paired.has(from) ? [] : [{ from, to: undefined }])),
  ].map(({ from, to }) => ({ from, to, old: childOf(before, from), now: childOf(after, to) }));

  // Without a key the pairing is a guess: a removed item may be the old form of any secret item that changed.
  const uncertain =
    key === undefined &&
    oldItems.length > 0 &&
    pairs.some(({ old, now }) => !jsonEqual(old.value, now.value) && hasSecret(now, redactor));
  const [oldList, newList]: [Json[], Json[]] = [[], []];
  for (const { from, to, old, now } of pairs) {
    const [oldItem, newItem] = maskItem(old, now, hide, uncertain, redactor);
    if (from !== undefined) oldList[from] = oldItem;
    if (to !== undefined) newList[to] = newItem;
  }
  return [before.value && oldList, after.value && newList];
}

function hasSecret({ value, marks }: Side, redactor: Redactor): boolean {
  return marks !== undefined || redactor.holdsSecret(value ?? null);
}

function shapeOf(value: Json | undefined): 'list' | 'map' | 'scalar' {
  if (Array.isArray(value)) return 'list';
  return isMap(value) ? 'map' : 'scalar';
}

/** A control character would make YAML quote a whole file as one line. */
function forDisplay(value: Json | undefined): Json | undefined {
  return typeof value === 'string' && value.includes('\n') ? withVisibleControls(value) : value;
}

/** Both sides as they may be shown. What is marked on either side is hidden on both; keys stay visible. */
export function maskSides(before: Side, after: Side, redactor: Redactor, inherited = false, field = ''): Pair {
  const hide = inherited || before.marks?.hidden === true || after.marks?.hidden === true;
  const shape = shapeOf(before.value === undefined ? after.value : before.value);
  if (after.value !== undefined && shapeOf(after.value) !== shape) {
    const both = hide || hasSecret(before, redactor) || hasSecret(after, redactor);
    return [maskSides(before, ABSENT, redactor, both, field)[0], maskSides(ABSENT, after, redactor, both, field)[1]];
  }
  if (shape === 'map') return maskMaps(before, after, hide, redactor, field);
  if (shape === 'list') return maskLists(before, after, hide, redactor);
  const [oldValue, newValue] = maskScalars(before.value, after.value, hide, redactor);
  return [forDisplay(oldValue), forDisplay(newValue)];
}
