// Decides which objects will exist, and merges each of them.
import { stringAt } from '../base/json.ts';
import type { UpgradeRow } from '../contract/upgrade-policy.ts';
import { describeObject, type KubeObject, type ObjectId } from '../objects/object.ts';
import { isOwnershipKey } from './classify/marks.ts';
import { podReferences, referenceId } from './classify/references.ts';
import { addNote, type Draft, type Role, type Scene } from './merge-state.ts';
import { mergeConnections, mergeEdges, yieldToOwnVariables } from './repair/connections.ts';
import { dropShadowedVariables, orderVariables } from './repair/env-order.ts';
import { followPortRenames, makePortNamesUnique } from './repair/port-names.ts';
import { componentPasses, hold, objectionTo, passes, refereeFor } from './rules/evaluator.ts';
import { mainContainer } from './split/containers.ts';
import { unitsOf } from './split/object.ts';
import { admitUnits, mergeUnits } from './units/merge-units.ts';

/** Pods read data, Services select pods, and routes and monitors use Services: each is merged after what it needs. */
const TURNS: Partial<Record<UpgradeRow, number>> = { components: 1, ports: 2, httpRules: 3, monitoringPoints: 3 };

function draftOf(id: ObjectId, role: Role, base: KubeObject, scene: Scene): Draft {
  const [source, live, remembered] = [scene.source.get(id), scene.live.get(id), scene.memories.get(id)];
  const frozen = role.component !== undefined && !scene.components.get(role.component)?.selected;
  const kept = live && remembered ? remembered : { stableId: id, id, units: [] };
  const memory = frozen && remembered ? remembered : { ...kept, ...role };
  const target = structuredClone(base);
  if (!frozen && role.row === 'components') dropShadowedVariables(target);
  return { ...role, id, source, live, target, frozen, memory, overwritten: [] };
}

/** A plugin that someone else installed serves the application as it is. */
function isForeignPlugin({ id, row, source, live }: Draft, scene: Scene): boolean {
  if (row !== 'appPlugins' || !source || !live || scene.memories.has(id)) return false;
  const ownership = Object.entries(source.metadata.annotations ?? {}).filter(([key]) => isOwnershipKey(key));
  const isOurs = ownership.length > 0 && ownership.every(([key, value]) => live.metadata.annotations?.[key] === value);
  return !isOurs && objectionTo(scene, { target: live }, { row, verb: 'update', item: '' }) !== undefined;
}

function isCreated(draft: Draft, scene: Scene): boolean {
  const component = draft.component === undefined ? undefined : scene.components.get(draft.component);
  if (draft.frozen || component?.available === false) return false;
  if (component?.installed === false || scene.memories.has(draft.id)) return true;
  return passes(scene, draft, { row: draft.row, verb: 'add', item: '' }) && componentPasses(scene, draft);
}

function mergeDraft(draft: Draft, scene: Scene): void {
  const { source, live, target, memory } = draft;
  if (!source) return;
  const referee = refereeFor(scene, draft);
  if (live) {
    // Units move from the source into the target, so they are cut from a copy.
    const wanted = structuredClone(source);
    if (draft.row === 'components') {
      dropShadowedVariables(wanted);
      yieldToOwnVariables(draft);
    }
    const [sourceUnits, liveUnits] = [unitsOf(wanted, draft, scene), unitsOf(target, draft, scene)];
    const main = mainContainer(target, draft);
    memory.units = mergeUnits(target, sourceUnits, liveUnits, memory.units, referee);
    memory.main = stringAt(main, 'name');
  } else {
    memory.units = admitUnits(target, unitsOf(target, draft, scene), referee);
    memory.main = stringAt(mainContainer(target, draft), 'name');
  }
  if (draft.row === 'components') mergeEdges(draft, scene);
  if (live && (draft.row === 'components' || draft.row === 'ports')) {
    makePortNamesUnique(draft, scene);
    followPortRenames(draft, scene);
  }
}

/** Fills `scene.drafts` with every object that exists or is created, merged with the source. */
export function mergeObjects(scene: Scene): void {
  for (const [id, role] of scene.roles) {
    const base = scene.live.get(id) ?? scene.source.get(id);
    if (!base) continue;
    const draft = draftOf(id, role, base, scene);
    if (isForeignPlugin(draft, scene)) {
      addNote(scene, 'info', `The plugin ${describeObject(base)} is already installed, and is left as it is.`);
    } else if (draft.live || isCreated(draft, scene)) scene.drafts.set(id, draft);
  }
  const turnOf = ({ row }: Draft): number => TURNS[row] ?? 0;
  for (const draft of [...scene.drafts.values()].sort((a, b) => turnOf(a) - turnOf(b))) {
    if (!draft.frozen) mergeDraft(draft, scene);
  }
}

function connectComponents(scene: Scene): void {
  for (const draft of scene.drafts.values()) {
    if (draft.row !== 'components' || draft.frozen) continue;
    mergeConnections(draft, scene);
    const main = mainContainer(draft.target, draft);
    if (main && draft.live) orderVariables(main, draft, scene);
  }
}

/** Takes out of the drafts what the source dropped and the policy lets go. The rest is retained. */
function release(candidates: Draft[], scene: Scene): void {
  const userOf = ({ id }: Draft): KubeObject | undefined =>
    [...scene.drafts.values()]
      .map(({ target }) => target)
      .find((target) => podReferences(target).some((reference) => referenceId(target, reference) === id));
  for (const draft of candidates.filter(({ source, frozen }) => !source && !frozen)) {
    const motion = { row: draft.row, verb: 'delete', item: '' } as const;
    if (!passes(scene, draft, motion)) continue;
    const user = userOf(draft);
    if (user) hold(scene, draft, motion, `${describeObject(user)} still uses it.`, false);
    else scene.drafts.delete(draft.id);
  }
}

/** The steps that need every object merged. */
export function settleObjects(scene: Scene): void {
  const drafts = [...scene.drafts.values()];
  const givesAddresses = ({ row }: Draft): boolean => row === 'components' || row === 'ports';
  // Variables are generated from the Services that stay, and then decide which data is still in use.
  release(drafts.filter(givesAddresses), scene);
  connectComponents(scene);
  release(
    drafts.filter((draft) => !givesAddresses(draft)),
    scene,
  );
}
