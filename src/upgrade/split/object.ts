import type { KubeObject } from '../../objects/object.ts';
import type { Draft, Scene } from '../merge-state.ts';
import type { Traits, Unit } from '../units/unit.ts';
import { dataUnits } from './data.ts';
import { objectUnits } from './metadata.ts';
import { immutable } from './obstacles.ts';
import { serviceUnits } from './ports.ts';
import { monitorUnits, routeUnits } from './routes.ts';
import { workloadUnits } from './workload.ts';

function claimUnits(claim: KubeObject, draft: Draft): Unit[] {
  const storage: Traits = { row: 'storage' };
  const sealed = { ...storage, obstacle: immutable(draft, 'this field of a claim') };
  return objectUnits(claim, storage, ([, field]) =>
    field === 'resources' || field === 'volumeAttributesClassName' ? storage : sealed,
  );
}

/** Cuts the draft's source, or its target, into units. */
export function unitsOf(object: KubeObject, draft: Draft, scene: Scene): Unit[] {
  switch (draft.row) {
    case 'components':
      return workloadUnits(object, draft, scene);
    case 'ports':
      return serviceUnits(object, draft, scene);
    case 'storage':
      return claimUnits(object, draft);
    case 'httpRules':
      return routeUnits(object);
    case 'monitoringPoints':
      return monitorUnits(object);
    case 'configGroups':
    case 'configFiles':
    case 'connectionInfo':
    case 'monitoringGraphs':
      return dataUnits(object, draft, scene);
    default: {
      const whole: Traits = { row: draft.row, aspect: true, verbatim: true };
      return objectUnits(object, whole, () => whole);
    }
  }
}
