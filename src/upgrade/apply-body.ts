// Turns a target into a server-side apply. Omitting what we own deletes it, and sending what others own takes it from
// them, so the body has exactly what we already own and what this upgrade changes.

import { dig, isMap, type Json, type JsonMap, jsonEqual, mapsAt } from '../base/json.ts';
import {
  childFields,
  type FieldSet,
  isWhole,
  itemFields,
  itemKeyOf,
  managersOf,
  unionOf,
} from '../objects/managed-fields.ts';
import type { KubeObject } from '../objects/object.ts';
import { isDefault } from './units/server-defaults.ts';

export interface Write {
  body: KubeObject;
  /** `replace-then-apply`: an apply alone cannot reach the target, so it is first written with an update. */
  write: 'none' | 'apply' | 'replace-then-apply';
}

/** Who holds one node of the live object; undefined for nobody. */
interface Owners {
  anyone?: FieldSet;
  us?: FieldSet;
  /** Every entry but our own apply, which is the only one that an apply can take fields from. */
  rest?: FieldSet;
}

interface Walk {
  /** Our field set is in the terms of another API version, so whatever nobody else holds may be ours. */
  claimsUnowned: boolean;
  reachable: boolean;
}

function descend(owners: Owners, step: (set: FieldSet) => FieldSet | undefined): Owners {
  const { anyone, us, rest } = owners;
  return { anyone: anyone && step(anyone), us: us && step(us), rest: rest && step(rest) };
}

function goesWhenOmitted({ us, rest }: Owners): boolean {
  return us !== undefined && rest === undefined;
}

function mapBody(target: JsonMap, live: JsonMap, owners: Owners, walk: Walk): JsonMap {
  for (const [field, value] of Object.entries(live)) {
    if (value === undefined || dig(target, field) !== undefined) continue;
    const held = descend(owners, (set) => childFields(set, field));
    // A default that stays does no harm, except for `rollingUpdate` beside another type of strategy.
    const mayStay = !held.anyone && field !== 'rollingUpdate' && isDefault(field, value);
    if (!mayStay && !goesWhenOmitted(held)) walk.reachable = false;
  }
  const entries = Object.entries(target).map(([field, value = null]) => {
    const held = descend(owners, (set) => childFields(set, field));
    return [field, bodyOf(value, dig(live, field), held, walk)] as const;
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function listBody(target: Json[], live: Json[], owners: Owners, walk: Walk): Json[] {
  const ownersOf = (item: Json): Owners => descend(owners, (set) => itemFields(set, item));
  const keyOf = (item: Json): Json => itemKeyOf(owners.anyone ?? {}, item) ?? item;
  const liveKeys = live.map(keyOf);
  const pairs = target.map((item) => {
    const key = keyOf(item);
    const index = liveKeys.findLastIndex((other) => jsonEqual(other, key));
    const part = bodyOf(item, live[index], index < 0 ? {} : ownersOf(live[index] ?? null), walk);
    return { index, sent: isMap(part) && isMap(key) ? { ...key, ...part } : part };
  });
  const kept = pairs.map(({ index }) => index).filter((index) => index >= 0);
  const isRemovable = (item: Json, index: number): boolean =>
    goesWhenOmitted(ownersOf(item)) && liveKeys.findLastIndex((other) => jsonEqual(other, liveKeys[index])) === index;
  // The server keeps the order of what is there, and puts a new item after any neighbours that were not sent.
  const keepsOrder =
    kept.every((index, at) => index > (kept[at - 1] ?? -1)) &&
    pairs.every(({ index }, at) => index >= 0 || at === pairs.length - 1 || pairs[at + 1]?.sent !== undefined);
  if (!keepsOrder || !live.every((item, index) => kept.includes(index) || isRemovable(item, index))) {
    walk.reachable = false;
  }
  return pairs.flatMap(({ sent }) => (sent === undefined ? [] : [sent]));
}

/** What to send of `target`; undefined for nothing. */
function bodyOf(target: Json, live: Json | undefined, owners: Owners, walk: Walk): Json | undefined {
  if (live === undefined) return target;
  const isOurs = owners.us !== undefined || (walk.claimsUnowned && !owners.anyone);
  const isUnchanged = jsonEqual(target, live);
  if (isUnchanged && !isOurs) return undefined;
  const isAtomic = owners.anyone !== undefined && isWhole(owners.anyone);
  if (isMap(target) && isMap(live) && (isAtomic || !owners.anyone)) {
    // Nothing tells an atomic map from one that holds only defaults: send it whole, and check it as if it merged.
    if (!isUnchanged && !Object.keys(live).every((field) => field in target)) walk.reachable = false;
    return target;
  }
  if (isMap(target) && isMap(live)) return mapBody(target, live, owners, walk);
  if (Array.isArray(target) && Array.isArray(live) && !isAtomic) {
    if (owners.anyone) return listBody(target, live, owners, walk);
    if (!isUnchanged) walk.reachable = false;
  }
  return target;
}

function contentOf({ apiVersion: _version, kind: _kind, status: _status, metadata, ...rest }: KubeObject): JsonMap {
  const { labels, annotations, finalizers, ownerReferences } = metadata;
  const settable = Object.entries({ labels, annotations, finalizers, ownerReferences });
  return { ...rest, metadata: Object.fromEntries(settable.filter(([, value]) => value !== undefined)) };
}

/** How to get from `live` to `target` as `manager`, whose apply and update entries both count as ours. */
export function writeOf(target: KubeObject, live: KubeObject, manager: string): Write {
  const entries = managersOf(live).filter(({ subresource }) => subresource !== 'status');
  const ours = entries.filter((entry) => entry.manager === manager && !entry.subresource);
  const applied = ours.find(({ operation }) => operation === 'Apply');
  const fieldsOf = (chosen: typeof entries): FieldSet => unionOf(chosen.map(({ fields }) => fields));
  const owners = {
    anyone: fieldsOf(entries),
    us: fieldsOf(ours),
    rest: fieldsOf(entries.filter((entry) => entry !== applied)),
  };
  const claimsUnowned = mapsAt(live.metadata, 'managedFields').some(
    (entry) => entry.manager === manager && !entry.subresource && entry.apiVersion !== live.apiVersion,
  );
  const walk: Walk = { claimsUnowned, reachable: true };
  const content = mapBody(contentOf(target), contentOf(live), owners, walk);

  const { name, namespace, uid, resourceVersion } = live.metadata;
  // The version refuses a write over a concurrent edit; only the UID stops a deleted object from being recreated.
  const identity = { name, ...(namespace ? { namespace } : {}), uid, resourceVersion };
  const metadata = { ...(isMap(content.metadata) ? content.metadata : {}), ...identity };
  const body = { apiVersion: target.apiVersion, kind: target.kind, ...content, metadata };
  if (jsonEqual(target, live)) return { body, write: 'none' };
  return { body, write: walk.reachable ? 'apply' : 'replace-then-apply' };
}
