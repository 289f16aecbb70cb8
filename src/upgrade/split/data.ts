// ConfigMaps and Secrets.

import { mapAt } from '../../base/json.ts';
import type { UpgradeRow } from '../../contract/upgrade-policy.ts';
import { formatPath } from '../../objects/field-path.ts';
import { isSecret, type KubeObject } from '../../objects/object.ts';
import { displayName } from '../classify/generations.ts';
import { markedRow } from '../classify/marks.ts';
import type { Draft, Scene } from '../merge-state.ts';
import { fieldUnit, type Objection, type Unit } from '../units/unit.ts';
import { dashboardParts } from './dashboard.ts';
import { objectUnits } from './metadata.ts';
import { immutable } from './obstacles.ts';

const DATA_FIELDS = ['data', 'binaryData'];

/** One object can be used both ways. A key that is mounted is a file. */
function rowOfKey(field: string, key: string, draft: Draft, scene: Scene): UpgradeRow {
  if (draft.row !== 'configFiles' || (draft.source && markedRow(draft.source))) return draft.row;
  const uses = (scene.uses.get(draft.id) ?? []).filter(({ keys }) => keys?.includes(key) ?? true);
  if (uses.length > 0) return uses.some((use) => use.as === 'volume') ? 'configFiles' : 'configGroups';
  return draft.memory.units.find((unit) => unit.key === formatPath([field, key]))?.row ?? draft.row;
}

function limitOnFiles({ source, target, component }: Draft): Objection {
  return ({ verb }) => {
    if (verb !== 'update' || (source && markedRow(source))) return undefined;
    if (isSecret(target)) return 'Files in a Secret are not updated, since charts make new passwords at each render.';
    return component === undefined ? 'Files that several components share are not updated.' : undefined;
  };
}

export function dataUnits(object: KubeObject, draft: Draft, scene: Scene): Unit[] {
  // A generated object changes by being replaced, so its `immutable` is no obstacle.
  const isSealed = draft.live?.immutable === true && displayName(draft.id) === draft.id;
  const obstacle = isSealed ? immutable(draft, `an immutable ${object.kind}`) : undefined;
  const keys = DATA_FIELDS.flatMap((field) =>
    Object.keys(mapAt(object, field)).flatMap((key) => {
      const row = rowOfKey(field, key, draft, scene);
      const parts = row === 'monitoringGraphs' && !isSealed ? dashboardParts(mapAt(object, field), key) : undefined;
      const limit = row === 'configFiles' ? limitOnFiles(draft) : undefined;
      const units = fieldUnit(object, [field, key], { row, item: key, verbatim: true, limit, obstacle });
      return units.map((unit) => ({ ...unit, parts }));
    }),
  );
  const rest = objectUnits(object, { row: draft.row }, ([field = '']) => {
    if (DATA_FIELDS.includes(field)) return undefined;
    return { row: draft.row, obstacle: field === 'type' ? immutable(draft, "a Secret's type") : obstacle };
  });
  return [...keys, ...rest];
}
