import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { type KubeObject, podSpecOf } from '../../objects/object.ts';
import { containerReferences, envReferences } from '../../objects/pod-references.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import { byFields, fieldsUnit, fieldUnit, leafUnits, listUnits, type Traits, type Unit } from '../units/unit.ts';
import { needs } from './blockers.ts';
import { portUnits } from './ports.ts';
import { mountUnits } from './volumes.ts';

const MOUNTS = ['volumeMounts', 'volumeDevices'];
const COMMAND = ['command', 'args'];
const SPLIT_SEPARATELY = [...MOUNTS, ...COMMAND, 'env', 'envFrom', 'ports'];
const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];

/** Maps whose fields exclude each other, so that merging them field by field could give an invalid one. */
export const ONE_OF = ['strategy', 'updateStrategy', 'postStart', 'preStop', 'seccompProfile', 'appArmorProfile'];

function named(workload: KubeObject, names: (Json | undefined)[]): JsonMap | undefined {
  const containers = mapsAt(podSpecOf(workload), 'containers');
  return names.flatMap((name) => containers.filter((container) => container.name === name))[0] ?? containers[0];
}

function declaredMain(workload: KubeObject): Json | undefined {
  const template = dig(workload, 'spec', 'template') ?? dig(workload, 'spec', 'jobTemplate', 'spec', 'template');
  const annotated = [template, workload].map((holder) =>
    stringAt(holder, 'metadata', 'annotations', 'kubectl.kubernetes.io/default-container'),
  );
  return named(workload, [...annotated, workload.metadata.name])?.name;
}

/** The main container of the merge's source or target. Once chosen, it stays the main one. */
export function mainContainer(workload: KubeObject, { record, source }: ObjectMerge): JsonMap | undefined {
  return named(workload, [record.main, source && declaredMain(source), declaredMain(workload)]);
}

function mainParts(main: JsonMap, workload: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  const available = (entry: Json): Traits['blocker'] => needs(state, merge, envReferences(entry));
  const groupName = (entry: Json): string => envReferences(entry)[0]?.name ?? '';
  return [
    ...fieldsUnit(main, [], 'command', (field) => COMMAND.includes(field), { row: 'command', aspect: true }),
    ...listUnits(main, ['env'], {
      identify: byFields('name'),
      describe: (entry) => ({ row: 'env', blocker: available(entry) }),
    }),
    ...listUnits(main, ['envFrom'], {
      // Later entries win, so new ones go first and the operator's still override them.
      leading: true,
      identify: (entry) => `${envReferences(entry)[0]?.kind} ${groupName(entry)} ${byFields('prefix')(entry)}`,
      describe: (entry) => ({ row: 'configGroups', item: groupName(entry), blocker: available(entry) }),
    }),
    ...portUnits(main, ['ports']),
    ...mountUnits(main, workload, merge, state),
    ...leafUnits(main, (path) => {
      const [field = ''] = path;
      if (SPLIT_SEPARATELY.includes(field)) return undefined;
      if (field === 'image') return { row: 'image', aspect: true };
      if (field === 'name') return { row: 'k8sAttributes', limit: () => 'The main container keeps its name.' };
      if (PROBES.includes(field)) return { row: 'probes', whole: true };
      return { row: 'k8sAttributes', whole: ONE_OF.includes(path.at(-1) ?? '') };
    }),
  ];
}

function pluginParts(container: JsonMap, workload: KubeObject, merge: ObjectMerge, state: MergeState): Unit[] {
  const plugin: Traits = { row: 'plugins', item: stringAt(container, 'name'), aspect: true };
  // A container with the main image, such as a migration, must be upgraded together with the main container.
  const runsMainImage = container.image === mainContainer(workload, merge)?.image;
  const isSetting = (field: string): boolean => !['name', 'image', ...MOUNTS].includes(field);
  return [
    ...fieldUnit(container, ['image'], { ...plugin, row: runsMainImage ? 'image' : 'plugins', keepsRow: true }),
    ...fieldsUnit(container, [], 'settings', isSetting, {
      ...plugin,
      blocker: needs(state, merge, containerReferences(container)),
    }),
    ...mountUnits(container, workload, merge, state, plugin),
  ];
}

export function containerUnits(workload: KubeObject, podPath: string[], merge: ObjectMerge, state: MergeState): Unit[] {
  const main = mainContainer(workload, merge);
  return ['containers', 'initContainers'].flatMap((list) =>
    listUnits(workload, [...podPath, list], {
      identify: byFields('name'),
      describe: (entry) => {
        const holder = mapAt(entry);
        if (entry === main)
          return { row: 'components', parts: { holder, units: mainParts(holder, workload, merge, state) } };
        return {
          row: 'plugins',
          blocker: needs(state, merge, containerReferences(holder)),
          parts: { holder, units: pluginParts(holder, workload, merge, state) },
        };
      },
    }).map((unit) => (unit.value === main ? { ...unit, key: 'main' } : unit)),
  );
}
