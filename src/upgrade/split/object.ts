import type { KubeObject } from '../../objects/object.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import type { Traits, Unit } from '../units/unit.ts';
import { immutable } from './blockers.ts';
import { dataUnits } from './data.ts';
import { objectUnits } from './metadata.ts';
import { serviceUnits } from './ports.ts';
import { monitorUnits, routeUnits } from './routes.ts';
import { workloadUnits } from './workload.ts';

function claimUnits(claim: KubeObject, merge: ObjectMerge): Unit[] {
  const storage: Traits = { row: 'storage' };
  const fixed = { ...storage, blocker: immutable(merge, 'this field of a claim') };
  return objectUnits(claim, storage, ([, field]) =>
    field === 'resources' || field === 'volumeAttributesClassName' ? storage : fixed,
  );
}

/** Splits the source or the target of a merge into units. */
export function unitsOf(object: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  switch (merge.row) {
    case 'components':
      return workloadUnits(object, merge, state);
    case 'ports':
      return serviceUnits(object, merge, state);
    case 'storage':
      return claimUnits(object, merge);
    case 'httpRules':
      return routeUnits(object);
    case 'monitoringPoints':
      return monitorUnits(object);
    case 'configGroups':
    case 'configFiles':
    case 'connectionInfo':
    case 'monitoringGraphs':
      return dataUnits(object, merge, state);
    default: {
      const whole: Traits = { row: merge.row, aspect: true, verbatim: true };
      return objectUnits(object, whole, () => whole);
    }
  }
}
