// The upgrade policy: a pure merge of the previous source, the new source and the live objects.

import { uniqBy } from 'es-toolkit';
import { canonicalJson, type Json, jsonEqual } from '../base/json.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import { isNamespace, type KubeObject, type ObjectId, objectId } from '../objects/object.ts';
import { type Write, writeOf } from './apply-body.ts';
import { type Baseline, type ObjectRecord, readBaseline, writeBaseline } from './baseline.ts';
import { checkComponentNames, classifyComponents, noteUnselected } from './classify/components.ts';
import {
  asSuccessor,
  currentGenerations,
  mentions,
  type Renames,
  renamed,
  scopedName,
  stableIdOf,
  stableNames,
} from './classify/generations.ts';
import { assignRoles } from './classify/roles.ts';
import { finishObjects, mergeObjects } from './merge-objects.ts';
import { addNote, type Findings, type Inputs, type MergeState, type ObjectMerge } from './merge-state.ts';
import { dropShadowedVariables } from './repair/env-order.ts';
import { replaceMissingClasses, type StorageClasses } from './repair/storage-class.ts';

export interface UpgradeInput {
  policy: UpgradePolicy;
  /** Our field manager. */
  manager: string;
  /** With namespaces and ownership annotations set. Without hooks and other objects that every deploy reruns. */
  source: KubeObject[];
  /** With `managedFields`: every object of the source and of the inventory that exists. */
  live: ReadonlyMap<ObjectId, KubeObject>;
  /** What the last merge returned. */
  baseline: Json | undefined;
  /** The baselines of the manifests from which objects have moved here. */
  inherited?: Json[];
  /** The objects of the last successful revision, used as the baseline when the policy is first turned on. */
  previous: KubeObject[];
  /** Undefined when we may not list them. */
  storageClasses: StorageClasses | undefined;
  /** Claims that the source mounts, and that neither the cluster nor this run has. */
  absentClaims?: ReadonlySet<ObjectId>;
  /** The source is a stored revision, which may lack components that the policy names. */
  fromState?: boolean;
}

export interface MergedObject extends Write {
  /** The object as it should be afterwards. */
  target: KubeObject;
  /** The items whose customisation the write overwrites. */
  overwritten: string[];
}

export interface Upgrade extends Findings {
  /** The source's objects that exist or are created, then retained ones that must be written. */
  objects: MergedObject[];
  /** Live objects that the source dropped, and that must not be pruned. */
  retained: ObjectId[];
  /** The objects, in either source, of components that are not selected. */
  unselected: ObjectId[];
  /** To store once every write has succeeded. */
  baseline: Json;
}

const DEFAULT_POLICY: UpgradePolicy = { governanceMode: 'kubernetes-native', components: {}, rules: {}, accept: [] };

function byStableId(objects: Iterable<KubeObject>, renames: Renames): Map<ObjectId, KubeObject> {
  return new Map([...objects].map((object) => [stableIdOf(object, renames), renamed(object, renames)]));
}

function stateOf(inputs: Inputs): MergeState {
  const state = { ...inputs, ...assignRoles(inputs), components: new Map(), merges: new Map(), held: [], notes: [] };
  classifyComponents(state);
  return state;
}

/** The records that the baseline would have, had `previous` been installed under the policy. */
function recordsOf(previous: KubeObject[]): ObjectRecord[] {
  const renames = stableNames(previous, []);
  const empty = { live: new Map(), records: new Map(), absentClaims: new Set<ObjectId>() };
  const state = stateOf({ policy: DEFAULT_POLICY, source: byStableId(previous, renames), ...empty });
  mergeObjects(state);
  return previous.flatMap((object) => {
    const record = state.merges.get(stableIdOf(object, renames))?.record;
    return record ? [{ ...record, id: objectId(object) }] : [];
  });
}

function loadRecords({ baseline, previous, inherited = [] }: UpgradeInput): Map<ObjectId, ObjectRecord> {
  const stored: Baseline = baseline === undefined ? { incomplete: true, objects: [] } : readBaseline(baseline);
  const moved = inherited.flatMap((other) => readBaseline(other).objects);
  const records = [...(stored.incomplete ? recordsOf(previous) : []), ...moved, ...stored.objects];
  return new Map(records.map((record) => [record.stableId, record]));
}

function noteFirstRun(state: MergeState, { baseline, previous }: UpgradeInput): void {
  if (baseline !== undefined || ![...state.merges.values()].some(({ live }) => live && !isNamespace(live))) return;
  const on = 'The upgrade policy is now on: edits made in the cluster are kept, and what the source drops is retained.';
  const noHistory =
    'No earlier source is known, so this run deletes nothing, keeps the live value where a rule only adds, ' +
    "and takes the source's value where a rule updates.";
  if (previous.length > 0) addNote(state, 'info', `${on} Changes are counted from the last successful revision.`);
  else addNote(state, 'warning', `${on} ${noHistory}`);
}

function mergedObject(merge: ObjectMerge, names: Renames, input: UpgradeInput): MergedObject {
  const overwritten = [...new Set(merge.overwritten)];
  const merged = renamed(merge.target, names);
  const live = input.live.get(objectId(merged));
  if (!live) {
    const target = merge.live ? asSuccessor(merged) : merged;
    return { target, body: target, write: 'apply', overwritten };
  }
  // Ignore duplicate env entries in the comparison: alone they are no reason to write.
  const tidied = structuredClone(live);
  dropShadowedVariables(tidied);
  const whole = merge.live?.metadata.uid === live.metadata.uid ? merged : asSuccessor(merged, live);
  const target = merge.skipped || jsonEqual(whole, tidied) ? live : whole;
  return { target, overwritten, ...writeOf(target, live, input.manager) };
}

/** `realObjects` maps each stable id to the object that has its real name in the cluster. */
function resultOf(
  state: MergeState,
  input: UpgradeInput,
  realObjects: Map<ObjectId, KubeObject>,
  renames: Renames,
): Upgrade {
  const names: Renames = new Map();
  for (const { metadata } of realObjects.values()) {
    const stable = renames.get(scopedName(metadata.namespace, metadata.name));
    if (stable) names.set(scopedName(metadata.namespace, stable), metadata.name);
  }
  const realId = (id: ObjectId): ObjectId => {
    const object = realObjects.get(id);
    return object ? objectId(object) : id;
  };
  const published = new Set(input.source.map(objectId));
  const ids = new Set([...state.source.keys(), ...state.merges.keys()]);
  const merges = [...ids].flatMap((id) => state.merges.get(id) ?? []);
  const merged = merges.map((merge) => mergedObject(merge, names, input));
  const surviving = new Set(merged.map(({ target }) => objectId(target)));
  // Keep an older generation of a ConfigMap or Secret only while an object still names it.
  const isNeeded = ({ metadata: { namespace, name } }: KubeObject): boolean =>
    renames.has(scopedName(namespace, name)) &&
    merged.some(({ target }) => target.metadata.namespace === namespace && mentions(target, name));
  const isKept = (merge: ObjectMerge): boolean => !merge.skipped || state.records.has(merge.id);
  // Keep the baseline of an object that is not yet selected or not yet pruned.
  const isPending = ({ stableId }: ObjectRecord): boolean =>
    !state.merges.has(stableId) && (state.source.has(stableId) || state.live.has(stableId));
  const isUnselected = (object: KubeObject): boolean => {
    const component = state.roles.get(stableIdOf(object, renames))?.component;
    return component !== undefined && !state.components.get(component)?.selected;
  };
  const held = uniqBy(state.held, ({ object, row, verb, item }) => canonicalJson([object, row, verb, item]));
  return {
    objects: merged.filter(({ target, write }) => write !== 'none' || published.has(objectId(target))),
    retained: [...input.live].flatMap(([id, object]) =>
      !published.has(id) && (surviving.has(id) || isNeeded(object)) ? [id] : [],
    ),
    unselected: [...input.source, ...input.previous].filter(isUnselected).map(objectId),
    held: held.map(({ object, ...change }) => ({
      object: { ...object, name: names.get(scopedName(object.namespace, object.name)) ?? object.name },
      ...change,
    })),
    notes: state.notes.map(({ object, note }) => (object ? { object: realId(object), note } : { note })),
    baseline: writeBaseline({
      objects: [
        ...merges.filter(isKept).map(({ id, record }) => ({ ...record, id: realId(id) })),
        ...[...state.records.values()].filter(isPending),
      ],
    }),
  };
}

export function mergeUpgrade(input: UpgradeInput): Upgrade {
  const records = loadRecords(input);
  const renames = stableNames(input.source, input.live.values());
  const preferred = [...input.source.map(objectId), ...[...records.values()].map(({ id }) => id)];
  const current = currentGenerations(input.live, renames, preferred);
  const state = stateOf({
    policy: input.policy,
    source: byStableId(input.source, renames),
    live: byStableId(current.values(), renames),
    records,
    absentClaims: input.absentClaims ?? new Set(),
  });
  if (!input.fromState) checkComponentNames(state);
  noteUnselected(state);
  mergeObjects(state);
  finishObjects(state);
  replaceMissingClasses(state, input.storageClasses);
  noteFirstRun(state, input);

  const realObjects = new Map(current);
  for (const object of input.source) {
    const id = stableIdOf(object, renames);
    if (!state.merges.get(id)?.skipped) realObjects.set(id, object);
  }
  return resultOf(state, input, realObjects, renames);
}
