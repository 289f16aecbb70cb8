// ConfigMaps and Secrets.

import { mapAt } from '../../base/json.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { formatPath } from '../../objects/field-path.ts';
import { isSecret, type KubeObject } from '../../objects/object.ts';
import { annotatedRow } from '../classify/annotations.ts';
import { displayName } from '../classify/generations.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import { fieldUnit, type HoldReason, type Unit } from '../units/unit.ts';
import { immutable } from './blockers.ts';
import { dashboardParts } from './dashboard.ts';
import { objectUnits } from './metadata.ts';

const DATA_FIELDS = ['data', 'binaryData'];

/** The rule for one key. An object can be read both as files and as variables: a mounted key counts as a file. */
function rowOfKey(field: string, key: string, merge: ObjectMerge, state: MergeState): UpgradeRow {
  if (merge.row !== 'configFiles' || (merge.source && annotatedRow(merge.source))) return merge.row;
  const uses = (state.uses.get(merge.id) ?? []).filter(({ keys }) => keys?.includes(key) ?? true);
  if (uses.length > 0) return uses.some((use) => use.as === 'volume') ? 'configFiles' : 'configGroups';
  return merge.record.units.find((unit) => unit.key === formatPath([field, key]))?.row ?? merge.row;
}

function limitOnFiles({ source, target, component }: ObjectMerge): HoldReason {
  return ({ verb }) => {
    if (verb !== 'update' || (source && annotatedRow(source))) return undefined;
    if (isSecret(target)) return 'Files in a Secret are not updated, since charts make new passwords at each render.';
    return component === undefined ? 'Files that several components share are not updated.' : undefined;
  };
}

export function dataUnits(object: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  // A generated object is replaced and never updated, so `immutable` does not block its changes.
  const isImmutable = merge.live?.immutable === true && displayName(merge.id) === merge.id;
  const blocker = isImmutable ? immutable(merge, `an immutable ${object.kind}`) : undefined;
  const keys = DATA_FIELDS.flatMap((field) =>
    Object.keys(mapAt(object, field)).flatMap((key) => {
      const row = rowOfKey(field, key, merge, state);
      const parts = row === 'monitoringGraphs' && !isImmutable ? dashboardParts(mapAt(object, field), key) : undefined;
      const limit = row === 'configFiles' ? limitOnFiles(merge) : undefined;
      const units = fieldUnit(object, [field, key], { row, item: key, verbatim: true, limit, blocker });
      return units.map((unit) => ({ ...unit, parts }));
    }),
  );
  const rest = objectUnits(object, { row: merge.row }, ([field = '']) => {
    if (DATA_FIELDS.includes(field)) return undefined;
    return { row: merge.row, blocker: field === 'type' ? immutable(merge, "a Secret's type") : blocker };
  });
  return [...keys, ...rest];
}
