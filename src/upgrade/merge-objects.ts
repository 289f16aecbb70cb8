// Decides which objects will exist, and merges each of them.
import { stringAt } from '../base/json.ts';
import type { UpgradeRow } from '../contract/upgrade-policy.ts';
import { describeObject, type KubeObject, type ObjectId } from '../objects/object.ts';
import { isOwnershipKey } from './classify/annotations.ts';
import { dataReferences, referenceId } from './classify/references.ts';
import { addNote, type MergeState, type ObjectMerge, type Role } from './merge-state.ts';
import { dropOverriddenVariables, mergeConnections, mergeEdges } from './repair/connections.ts';
import { dropShadowedVariables, orderVariables } from './repair/env-order.ts';
import { followPortRenames, makePortNamesUnique } from './repair/port-names.ts';
import { componentPasses, evaluatorFor, hold, holdReason, passes } from './rules/evaluator.ts';
import { mainContainer } from './split/containers.ts';
import { unitsOf } from './split/object.ts';
import { admitUnits, mergeUnits } from './units/merge-units.ts';

/** Each kind is merged after what it refers to: data, workloads, Services, then routes and monitors. */
const MERGE_ORDER: Partial<Record<UpgradeRow, number>> = { components: 1, ports: 2, httpRules: 3, monitoringPoints: 3 };

function startMerge(id: ObjectId, role: Role, base: KubeObject, state: MergeState): ObjectMerge {
  const [source, live, recorded] = [state.source.get(id), state.live.get(id), state.records.get(id)];
  const skipped = role.component !== undefined && !state.components.get(role.component)?.selected;
  const kept = live && recorded ? recorded : { stableId: id, id, units: [] };
  const record = skipped && recorded ? recorded : { ...kept, ...role };
  const target = structuredClone(base);
  if (!skipped && role.row === 'components') dropShadowedVariables(target);
  return { ...role, id, source, live, target, skipped, record, overwritten: [] };
}

/** A plugin that someone else installed is left alone, unless the policy allows updating it. */
function isForeignPlugin({ id, row, source, live }: ObjectMerge, state: MergeState): boolean {
  if (row !== 'appPlugins' || !source || !live || state.records.has(id)) return false;
  const ownership = Object.entries(source.metadata.annotations ?? {}).filter(([key]) => isOwnershipKey(key));
  const isOurs = ownership.length > 0 && ownership.every(([key, value]) => live.metadata.annotations?.[key] === value);
  return !isOurs && holdReason(state, { target: live }, { row, verb: 'update', item: '' }) !== undefined;
}

function isCreated(merge: ObjectMerge, state: MergeState): boolean {
  const component = merge.component === undefined ? undefined : state.components.get(merge.component);
  if (merge.skipped || component?.available === false) return false;
  if (component?.installed === false || state.records.has(merge.id)) return true;
  return passes(state, merge, { row: merge.row, verb: 'add', item: '' }) && componentPasses(state, merge);
}

function mergeObject(merge: ObjectMerge, state: MergeState): void {
  const { source, live, target, record } = merge;
  if (!source) return;
  const evaluator = evaluatorFor(state, merge);
  if (live) {
    // Split a copy, because the merge moves units from the source into the target.
    const wanted = structuredClone(source);
    if (merge.row === 'components') {
      dropShadowedVariables(wanted);
      dropOverriddenVariables(merge);
    }
    const [sourceUnits, liveUnits] = [unitsOf(wanted, merge, state), unitsOf(target, merge, state)];
    const main = mainContainer(target, merge);
    record.units = mergeUnits(target, sourceUnits, liveUnits, record.units, evaluator);
    record.main = stringAt(main, 'name');
  } else {
    record.units = admitUnits(target, unitsOf(target, merge, state), evaluator);
    record.main = stringAt(mainContainer(target, merge), 'name');
  }
  if (merge.row === 'components') mergeEdges(merge, state);
  if (live && (merge.row === 'components' || merge.row === 'ports')) {
    makePortNamesUnique(merge, state);
    followPortRenames(merge, state);
  }
}

/** Fills `state.merges` with every object that exists or is created, merged with the source. */
export function mergeObjects(state: MergeState): void {
  for (const [id, role] of state.roles) {
    const base = state.live.get(id) ?? state.source.get(id);
    if (!base) continue;
    const merge = startMerge(id, role, base, state);
    if (isForeignPlugin(merge, state)) {
      addNote(state, 'info', `The plugin ${describeObject(base)} is already installed, and is left as it is.`);
    } else if (merge.live || isCreated(merge, state)) state.merges.set(id, merge);
  }
  const rankOf = ({ row }: ObjectMerge): number => MERGE_ORDER[row] ?? 0;
  for (const merge of [...state.merges.values()].sort((a, b) => rankOf(a) - rankOf(b))) {
    if (!merge.skipped) mergeObject(merge, state);
  }
}

function connectComponents(state: MergeState): void {
  for (const merge of state.merges.values()) {
    if (merge.row !== 'components' || merge.skipped) continue;
    mergeConnections(merge, state);
    const main = mainContainer(merge.target, merge);
    if (main && merge.live) orderVariables(main, merge, state);
  }
}

/** Removes the objects that the source dropped, if the policy allows it and no pod uses them. The rest are retained. */
function removeDropped(candidates: ObjectMerge[], state: MergeState): void {
  const userOf = ({ id }: ObjectMerge): KubeObject | undefined =>
    [...state.merges.values()]
      .map(({ target }) => target)
      .find((target) => dataReferences(target).some((reference) => referenceId(target, reference) === id));
  for (const merge of candidates.filter(({ source, skipped }) => !source && !skipped)) {
    const change = { row: merge.row, verb: 'delete', item: '' } as const;
    if (!passes(state, merge, change)) continue;
    const user = userOf(merge);
    if (user) hold(state, merge, change, `${describeObject(user)} still uses it.`, false);
    else state.merges.delete(merge.id);
  }
}

/** The steps that need every object merged. */
export function finishObjects(state: MergeState): void {
  const merges = [...state.merges.values()];
  const givesAddresses = ({ row }: ObjectMerge): boolean => row === 'components' || row === 'ports';
  // Connection variables are generated from the Services that stay. They then decide which data is still in use.
  removeDropped(merges.filter(givesAddresses), state);
  connectComponents(state);
  const others = merges.filter((merge) => !givesAddresses(merge));
  removeDropped(others, state);
}
