import { dig, mapsAt } from '../../base/json.ts';
import { type KubeObject, podSpecPath } from '../../objects/object.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import { byFields, listUnits, type Traits, type TraitsAt, type Unit } from '../units/unit.ts';
import { immutable } from './blockers.ts';
import { containerUnits, ONE_OF } from './containers.ts';
import { dataUnits } from './data.ts';
import { labelTraits, objectUnits } from './metadata.ts';
import { serviceUnits } from './ports.ts';
import { monitorUnits, routeUnits } from './routes.ts';
import { volumeUnits } from './volumes.ts';

const ATTRIBUTE: Traits = { row: 'k8sAttributes' };
const IMMUTABLE_FIELDS = ['selector', 'serviceName', 'podManagementPolicy'];

/**
 * Lists in a pod spec to which operators add entries, with the fields that identify an entry. The first is its `kin`.
 */
const KEYED_LISTS: Record<string, string[]> = {
  tolerations: ['key', 'effect'],
  imagePullSecrets: ['name'],
  hostAliases: ['ip'],
  topologySpreadConstraints: ['topologyKey', 'whenUnsatisfiable'],
};
const SPLIT_SEPARATELY = ['containers', 'initContainers', 'volumes', ...Object.keys(KEYED_LISTS)];

function podLabelTraits(key: string, { live }: ObjectMerge): Traits {
  const isSelectedBy =
    dig(live, 'spec', 'selector', 'matchLabels', key) !== undefined ||
    mapsAt(live, 'spec', 'selector', 'matchExpressions').some((expression) => expression.key === key);
  const reason = "The workload's selector, which cannot change, needs this label.";
  return { ...labelTraits(key), blocker: ({ live: label }) => (isSelectedBy && label ? reason : undefined) };
}

function specTraits(field: string, merge: ObjectMerge): ReturnType<TraitsAt> {
  if (field === 'volumeClaimTemplates') return undefined;
  if (field === 'replicas') return { ...ATTRIBUTE, limit: () => 'An installed component keeps its replicas.' };
  if (!IMMUTABLE_FIELDS.includes(field)) return { ...ATTRIBUTE, whole: ONE_OF.includes(field) };
  return { ...ATTRIBUTE, whole: true, blocker: immutable(merge, `a workload's ${field}`) };
}

function attributeTraits(podPath: string[], merge: ObjectMerge): TraitsAt {
  return (path) => {
    const [field = '', parent, grandparent] = path.toReversed();
    if (path.length === podPath.length + 1 && parent === 'spec' && SPLIT_SEPARATELY.includes(field)) return undefined;
    if (parent === 'nodeSelector') return { row: 'labels', item: field };
    if (parent === 'labels' && grandparent === 'metadata') return podLabelTraits(field, merge);
    return path.length === 2 ? specTraits(field, merge) : { ...ATTRIBUTE, whole: ONE_OF.includes(field) };
  };
}

function workloadUnits(workload: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  const podPath = podSpecPath(workload) ?? [];
  const entries = Object.entries(KEYED_LISTS).flatMap(([list, fields]) =>
    listUnits(workload, [...podPath, list], {
      identify: byFields(...fields),
      describe: (entry) => {
        const kin = byFields(...fields.slice(0, 1))(entry);
        return { ...ATTRIBUTE, item: `${list}[${kin}]`, kin };
      },
    }),
  );
  // Volumes come before containers, whose mounts need them.
  return [
    ...volumeUnits(workload, podPath, merge, state),
    ...containerUnits(workload, podPath, merge, state),
    ...entries,
    ...objectUnits(workload, ATTRIBUTE, attributeTraits(podPath, merge)),
  ];
}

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
