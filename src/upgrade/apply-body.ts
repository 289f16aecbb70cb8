// Builds the server-side apply for a target. The body has only the fields that we own or that change, because omitting
// a field of ours deletes it, and sending another manager's takes it over.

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

/** The managed fields at one node of the live object. Undefined where there are none. */
interface Owners {
  anyone?: FieldSet;
  us?: FieldSet;
  /** All entries but our own apply. Omitting a field deletes it only if none of these has it. */
  rest?: FieldSet;
}

interface Walk {
  /** Our managed fields were recorded for another API version, so any field without a manager may be ours. */
  ownsUnmanaged: boolean;
  /** Set to false when an apply alone cannot produce the target. */
  reachable: boolean;
}

function descend(owners: Owners, step: (set: FieldSet) => FieldSet | undefined): Owners {
  const { anyone, us, rest } = owners;
  return { anyone: anyone && step(anyone), us: us && step(us), rest: rest && step(rest) };
}

function isOurs({ us, anyone }: Owners, walk: Walk): boolean {
  return us !== undefined || (walk.ownsUnmanaged && !anyone);
}

function goesWhenOmitted({ us, rest }: Owners): boolean {
  return us !== undefined && rest === undefined;
}

function mapBody(target: JsonMap, live: JsonMap, owners: Owners, walk: Walk): JsonMap {
  for (const [field, value] of Object.entries(live)) {
    if (value === undefined || dig(target, field) !== undefined) continue;
    const inField = descend(owners, (set) => childFields(set, field));
    // A default may stay, except `rollingUpdate`, which is invalid with another strategy type.
    const mayStay = !inField.anyone && field !== 'rollingUpdate' && isDefault(field, value);
    if (!mayStay && !goesWhenOmitted(inField)) walk.reachable = false;
  }
  const entries = Object.entries(target).map(([field, value = null]) => {
    const inField = descend(owners, (set) => childFields(set, field));
    return [field, bodyOf(value, dig(live, field), inField, walk)] as const;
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
  // The server never reorders existing items, and puts a new item after any neighbours that were not sent.
  const keepsOrder =
    kept.every((index, at) => index > (kept[at - 1] ?? -1)) &&
    pairs.every(({ index }, at) => index >= 0 || at === pairs.length - 1 || pairs[at + 1]?.sent !== undefined);
  if (!keepsOrder || !live.every((item, index) => kept.includes(index) || isRemovable(item, index))) {
    walk.reachable = false;
  }
  return pairs.flatMap(({ sent }) => (sent === undefined ? [] : [sent]));
}

/** Whether the server may keep part of `live` when `target` is sent whole. A map of defaults only looks atomic. */
function mayLeaveRemains(target: Json, live: Json, isAtomic: boolean): boolean {
  if (isMap(target) && isMap(live)) return !Object.keys(live).every((field) => field in target);
  return Array.isArray(target) && Array.isArray(live) && !isAtomic;
}

/** What to send of `target`; undefined for nothing. */
function bodyOf(target: Json, live: Json | undefined, owners: Owners, walk: Walk): Json | undefined {
  if (live === undefined) return target;
  const isUnchanged = jsonEqual(target, live);
  if (isUnchanged && !isOurs(owners, walk)) return undefined;
  const isAtomic = owners.anyone !== undefined && isWhole(owners.anyone);
  const isMerged = owners.anyone !== undefined && !isAtomic;
  if (isMerged && isMap(target) && isMap(live)) return mapBody(target, live, owners, walk);
  if (isMerged && Array.isArray(target) && Array.isArray(live)) return listBody(target, live, owners, walk);
  if (!isUnchanged && mayLeaveRemains(target, live, isAtomic)) walk.reachable = false;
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
  const ownsUnmanaged = mapsAt(live.metadata, 'managedFields').some(
    (entry) => entry.manager === manager && !entry.subresource && entry.apiVersion !== live.apiVersion,
  );
  const walk: Walk = { ownsUnmanaged, reachable: true };
  const content = mapBody(contentOf(target), contentOf(live), owners, walk);

  const { name, namespace, uid, resourceVersion } = live.metadata;
  // resourceVersion makes the write fail after a concurrent edit. uid stops it from recreating a deleted object.
  const identity = { name, ...(namespace ? { namespace } : {}), uid, resourceVersion };
  const metadata = { ...(isMap(content.metadata) ? content.metadata : {}), ...identity };
  const body = { apiVersion: target.apiVersion, kind: target.kind, ...content, metadata };
  if (jsonEqual(target, live)) return { body, write: 'none' };
  return { body, write: walk.reachable ? 'apply' : 'replace-then-apply' };
}
