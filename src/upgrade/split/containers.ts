import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { type KubeObject, podSpecOf } from '../../objects/object.ts';
import { containerReferences, variableReferences } from '../classify/references.ts';
import type { Draft, Scene } from '../merge-state.ts';
import { byFields, fieldsUnit, fieldUnit, leafUnits, listUnits, type Traits, type Unit } from '../units/unit.ts';
import { needs } from './obstacles.ts';
import { portUnits } from './ports.ts';
import { mountUnits } from './volumes.ts';

const MOUNTS = ['volumeMounts', 'volumeDevices'];
const COMMAND = ['command', 'args'];
const CUT_APART = [...MOUNTS, ...COMMAND, 'env', 'envFrom', 'ports'];
const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];

/** Maps whose fields exclude each other, so that merging them field by field could give an invalid one. */
export const ONE_OF = ['strategy', 'updateStrategy', 'postStart', 'preStop', 'seccompProfile', 'appArmorProfile'];

function named(workload: KubeObject, names: (Json | undefined)[]): JsonMap | undefined {
  const containers = mapsAt(podSpecOf(workload), 'containers');
  return names.flatMap((name) => containers.filter((container) => container.name === name))[0] ?? containers[0];
}

function declaredMain(workload: KubeObject): Json | undefined {
  const template = dig(workload, 'spec', 'template') ?? dig(workload, 'spec', 'jobTemplate', 'spec', 'template');
  const marked = [template, workload].map((holder) =>
    stringAt(holder, 'metadata', 'annotations', 'kubectl.kubernetes.io/default-container'),
  );
  return named(workload, [...marked, workload.metadata.name])?.name;
}

/** The main container of the draft's source or target. Once chosen, it stays the main one. */
export function mainContainer(workload: KubeObject, { memory, source }: Draft): JsonMap | undefined {
  return named(workload, [memory.main, source && declaredMain(source), declaredMain(workload)]);
}

function mainParts(main: JsonMap, workload: KubeObject, draft: Draft, scene: Scene): Unit[] {
  const available = (entry: Json): Traits['obstacle'] => needs(scene, draft, variableReferences(entry));
  const groupName = (entry: Json): string => variableReferences(entry)[0]?.name ?? '';
  return [
    ...fieldsUnit(main, [], 'command', (field) => COMMAND.includes(field), { row: 'command', aspect: true }),
    ...listUnits(main, ['env'], {
      identify: byFields('name'),
      describe: (entry) => ({ row: 'env', obstacle: available(entry) }),
    }),
    ...listUnits(main, ['envFrom'], {
      // Later entries win, and the operator's should go on winning.
      leading: true,
      identify: (entry) => `${variableReferences(entry)[0]?.kind} ${groupName(entry)} ${byFields('prefix')(entry)}`,
      describe: (entry) => ({ row: 'configGroups', item: groupName(entry), obstacle: available(entry) }),
    }),
    ...portUnits(main, ['ports']),
    ...mountUnits(main, workload, draft, scene),
    ...leafUnits(main, (path) => {
      const [field = ''] = path;
      if (CUT_APART.includes(field)) return undefined;
      if (field === 'image') return { row: 'image', aspect: true };
      if (field === 'name') return { row: 'k8sAttributes', limit: () => 'The main container keeps its name.' };
      if (PROBES.includes(field)) return { row: 'probes', whole: true };
      return { row: 'k8sAttributes', whole: ONE_OF.includes(path.at(-1) ?? '') };
    }),
  ];
}

function pluginParts(container: JsonMap, workload: KubeObject, draft: Draft, scene: Scene): Unit[] {
  const plugin: Traits = { row: 'plugins', item: stringAt(container, 'name'), aspect: true };
  // A migration that runs the application's own image must not stay behind on the old one.
  const runsMainImage = container.image === mainContainer(workload, draft)?.image;
  const isSetting = (field: string): boolean => !['name', 'image', ...MOUNTS].includes(field);
  return [
    ...fieldUnit(container, ['image'], { ...plugin, row: runsMainImage ? 'image' : 'plugins', keepsRow: true }),
    ...fieldsUnit(container, [], 'settings', isSetting, {
      ...plugin,
      obstacle: needs(scene, draft, containerReferences(container)),
    }),
    ...mountUnits(container, workload, draft, scene, plugin),
  ];
}

export function containerUnits(workload: KubeObject, podPath: string[], draft: Draft, scene: Scene): Unit[] {
  const main = mainContainer(workload, draft);
  return ['containers', 'initContainers'].flatMap((list) =>
    listUnits(workload, [...podPath, list], {
      identify: byFields('name'),
      describe: (entry) => {
        const holder = mapAt(entry);
        if (entry === main)
          return { row: 'components', parts: { holder, units: mainParts(holder, workload, draft, scene) } };
        return {
          row: 'plugins',
          obstacle: needs(scene, draft, containerReferences(holder)),
          parts: { holder, units: pluginParts(holder, workload, draft, scene) },
        };
      },
    }).map((unit) => (unit.value === main ? { ...unit, key: 'main' } : unit)),
  );
}
