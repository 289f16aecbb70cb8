// The upgrade policy: a pure merge of the previous source, the new source and the live objects.

import { canonicalJson, type Json, jsonEqual } from '../base/json.ts';
import type { HeldChange } from '../contract/documents.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import { isNamespace, type KubeObject, type ObjectId, objectId } from '../objects/object.ts';
import { type Write, writeOf } from './apply-body.ts';
import { type Baseline, type ObjectMemory, readBaseline, writeBaseline } from './baseline.ts';
import { announceSelection, checkComponentNames, surveyComponents } from './classify/components.ts';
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
import { mergeObjects, settleObjects } from './drafts.ts';
import { addNote, type Draft, type Findings, type Inputs, type Scene } from './merge-state.ts';
import { dropShadowedVariables } from './repair/env-order.ts';
import { replaceMissingClasses, type StorageClasses } from './repair/storage-class.ts';

export interface UpgradeInput {
  policy: UpgradePolicy;
  /** Our field manager. */
  manager: string;
  /** With namespaces resolved and our ownership annotations on. Without hooks and whatever else each deploy reruns. */
  source: KubeObject[];
  /** With `managedFields`: every object of the source and of the inventory that exists. */
  live: ReadonlyMap<ObjectId, KubeObject>;
  /** What the last merge returned. */
  baseline: Json | undefined;
  /** The baselines of the manifests from which objects have moved here. */
  inherited?: Json[];
  /** The objects of the last successful revision, which stand in for the baseline when the policy is newly on. */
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

function sceneOf(inputs: Inputs): Scene {
  const scene = { ...inputs, ...assignRoles(inputs), components: new Map(), drafts: new Map(), held: [], notes: [] };
  surveyComponents(scene);
  return scene;
}

/** What would be remembered had `previous` been installed under the policy. */
function memoriesOf(previous: KubeObject[]): ObjectMemory[] {
  const renames = stableNames(previous, []);
  const empty = { live: new Map(), memories: new Map(), absentClaims: new Set<ObjectId>() };
  const scene = sceneOf({ policy: DEFAULT_POLICY, source: byStableId(previous, renames), ...empty });
  mergeObjects(scene);
  return previous.flatMap((object) => {
    const memory = scene.drafts.get(stableIdOf(object, renames))?.memory;
    return memory ? [{ ...memory, id: objectId(object) }] : [];
  });
}

function recall({ baseline, previous, inherited = [] }: UpgradeInput): Map<ObjectId, ObjectMemory> {
  const stored: Baseline = baseline === undefined ? { incomplete: true, objects: [] } : readBaseline(baseline);
  const moved = inherited.flatMap((other) => readBaseline(other).objects);
  const memories = [...(stored.incomplete ? memoriesOf(previous) : []), ...moved, ...stored.objects];
  return new Map(memories.map((memory) => [memory.stableId, memory]));
}

function announce(scene: Scene, { baseline, previous }: UpgradeInput): void {
  if (baseline !== undefined || ![...scene.drafts.values()].some(({ live }) => live && !isNamespace(live))) return;
  const on = 'The upgrade policy is now on: edits made in the cluster are kept, and what the source drops is retained.';
  const blind =
    'No earlier source is known, so this run deletes nothing, keeps the live value where a rule only adds, ' +
    "and takes the source's value where a rule updates.";
  if (previous.length > 0) addNote(scene, 'info', `${on} Changes are counted from the last successful revision.`);
  else addNote(scene, 'warning', `${on} ${blind}`);
}

function mergedObject(draft: Draft, names: Renames, input: UpgradeInput): MergedObject {
  const overwritten = [...new Set(draft.overwritten)];
  const merged = renamed(draft.target, names);
  const live = input.live.get(objectId(merged));
  if (!live) {
    const target = draft.live ? asSuccessor(merged) : merged;
    return { target, body: target, write: 'apply', overwritten };
  }
  // A variable that is listed twice is no reason to write.
  const tidied = structuredClone(live);
  dropShadowedVariables(tidied);
  const whole = draft.live?.metadata.uid === live.metadata.uid ? merged : asSuccessor(merged, live);
  const target = draft.frozen || jsonEqual(whole, tidied) ? live : whole;
  return { target, overwritten, ...writeOf(target, live, input.manager) };
}

function distinct(held: HeldChange[]): HeldChange[] {
  const first = new Map<string, HeldChange>();
  for (const change of held) {
    const key = canonicalJson([change.object, change.row, change.verb, change.item]);
    if (!first.has(key)) first.set(key, change);
  }
  return [...first.values()];
}

/** `realObjects` gives, by stable id, the object whose name a draft goes by in the cluster. */
function conclude(
  scene: Scene,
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
  const drafts = [...new Set([...scene.source.keys(), ...scene.drafts.keys()])].flatMap(
    (id) => scene.drafts.get(id) ?? [],
  );
  const merged = drafts.map((draft) => mergedObject(draft, names, input));
  const surviving = new Set(merged.map(({ target }) => objectId(target)));
  // An older generation lives on in its successor, and is needed only while something still names it.
  const isNeeded = ({ metadata: { namespace, name } }: KubeObject): boolean =>
    renames.has(scopedName(namespace, name)) &&
    merged.some(({ target }) => target.metadata.namespace === namespace && mentions(target, name));
  const isKept = (draft: Draft): boolean => !draft.frozen || scene.memories.has(draft.id);
  // One that waits to be selected, or to be pruned, must still be known next time.
  const isPending = ({ stableId }: ObjectMemory): boolean =>
    !scene.drafts.has(stableId) && (scene.source.has(stableId) || scene.live.has(stableId));
  const isUnselected = (object: KubeObject): boolean => {
    const component = scene.roles.get(stableIdOf(object, renames))?.component;
    return component !== undefined && !scene.components.get(component)?.selected;
  };
  return {
    objects: merged.filter(({ target, write }) => write !== 'none' || published.has(objectId(target))),
    retained: [...input.live].flatMap(([id, object]) =>
      !published.has(id) && (surviving.has(id) || isNeeded(object)) ? [id] : [],
    ),
    unselected: [...input.source, ...input.previous].filter(isUnselected).map(objectId),
    held: distinct(scene.held).map(({ object, ...change }) => ({
      object: { ...object, name: names.get(scopedName(object.namespace, object.name)) ?? object.name },
      ...change,
    })),
    notes: scene.notes.map(({ object, note }) => (object ? { object: realId(object), note } : { note })),
    baseline: writeBaseline({
      objects: [
        ...drafts.filter(isKept).map(({ id, memory }) => ({ ...memory, id: realId(id) })),
        ...[...scene.memories.values()].filter(isPending),
      ],
    }),
  };
}

export function mergeUpgrade(input: UpgradeInput): Upgrade {
  const memories = recall(input);
  const renames = stableNames(input.source, input.live.values());
  const preferred = [...input.source.map(objectId), ...[...memories.values()].map(({ id }) => id)];
  const current = currentGenerations(input.live, renames, preferred);
  const scene = sceneOf({
    policy: input.policy,
    source: byStableId(input.source, renames),
    live: byStableId(current.values(), renames),
    memories,
    absentClaims: input.absentClaims ?? new Set(),
  });
  if (!input.fromState) checkComponentNames(scene);
  announceSelection(scene);
  mergeObjects(scene);
  settleObjects(scene);
  replaceMissingClasses(scene, input.storageClasses);
  announce(scene, input);

  const realObjects = new Map(current);
  for (const object of input.source) {
    const id = stableIdOf(object, renames);
    if (!scene.drafts.get(id)?.frozen) realObjects.set(id, object);
  }
  return conclude(scene, input, realObjects, renames);
}
