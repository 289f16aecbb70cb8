import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { groupKindOf, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { claimTemplateName, mountsOf, type Reference, referenceId, volumeReferences } from '../classify/references.ts';
import type { Draft, Scene } from '../merge-state.ts';
import { byFields, leafUnits, listUnits, type Objection, type Parts, type Traits, type Unit } from '../units/unit.ts';
import { immutable, needs, statefulOwner } from './obstacles.ts';

const CONTENT_ONLY = "Only a config file's content is updated; its name, path and mode stay.";
const ORPHAN_ADVICE =
  ' To get it, delete the StatefulSet with "kubectl delete --cascade=orphan" and apply again;' +
  ' the new one has none of your customisations.';

/** The rule for a volume and its mounts, which depends on whose claim or files it holds. */
function volumeTraits(volume: Json, draft: Draft, scene: Scene): Traits {
  const item = stringAt(volume, 'name');
  const references = volumeReferences(volume);
  const ids = references.map((reference) => referenceId(draft.target, reference));
  const owners = references.map(
    (reference) =>
      scene.roles.get(referenceId(draft.target, reference))?.component ?? statefulOwner(reference, draft, scene),
  );
  const far = owners.find((owner) => owner !== undefined && owner !== draft.component);
  if (far !== undefined || ids.some((id) => scene.absentClaims.has(id)))
    return { row: 'storageDependencies', item, far };
  if (!references.some(({ kind }) => kind !== 'PersistentVolumeClaim')) return { row: 'storage', item };
  return { row: 'configFiles', item, limit: ({ verb }) => (verb === 'update' ? CONTENT_ONLY : undefined) };
}

/** The files that a volume, or a source of a projected one, picks from its objects. */
function fileParts(volume: JsonMap, traits: Traits, draft: Draft, scene: Scene): Parts | undefined {
  const references = volumeReferences(volume);
  const describeFiles = (entry: Json, used: Reference[]): Traits & Pick<Unit, 'parts'> => ({
    ...traits,
    obstacle: needs(scene, draft, used),
    parts: fileParts(mapAt(entry), traits, draft, scene),
  });
  const [type] = ['projected', 'configMap', 'secret'].filter((field) => dig(volume, field) !== undefined);
  if (type === undefined) return undefined;
  const entries =
    type === 'projected'
      ? listUnits(volume, [type, 'sources'], {
          identify: (source) =>
            [...Object.keys(mapAt(source)), ...volumeReferences(source).map(({ name }) => name)].join(' '),
          describe: (source) =>
            describeFiles(
              source,
              volumeReferences(source).map(({ kind, name }) => ({ kind, name })),
            ),
        })
      : listUnits(volume, [type, 'items'], {
          identify: byFields('key'),
          describe: (file) =>
            describeFiles(
              file,
              references.map((used) => ({ ...used, keys: [byFields('key')(file)] })),
            ),
        });
  const settings = leafUnits(volume, ([field, setting]) =>
    field !== type || setting === 'items' || setting === 'sources'
      ? undefined
      : { ...traits, aspect: true, limit: () => CONTENT_ONLY },
  );
  // Listing `items` for the first time would hide every other file, so that is a change of the whole volume.
  const variant = type === 'projected' ? type : `${type} ${references[0]?.name} ${entries.length > 0}`;
  return { holder: volume, units: [...settings, ...entries], variant };
}

function hasVolume(workload: KubeObject | undefined, name: Json | undefined): boolean {
  return (
    mapsAt(workload && podSpecOf(workload), 'volumes').some((volume) => volume.name === name) ||
    mapsAt(workload, 'spec', 'volumeClaimTemplates').some((template) => claimTemplateName(template) === name)
  );
}

export function volumeUnits(workload: KubeObject, podPath: string[], draft: Draft, scene: Scene): Unit[] {
  const volumes = listUnits(workload, [...podPath, 'volumes'], {
    identify: byFields('name'),
    describe: (volume) => {
      const traits = volumeTraits(volume, draft, scene);
      const lacking = needs(scene, draft, volumeReferences(volume));
      const obstacle: Objection = (attempt) =>
        attempt.verb === 'delete' && mountsOf(draft.target, dig(volume, 'name')).length > 0
          ? 'A container still mounts this volume.'
          : lacking(attempt);
      return { ...traits, obstacle, deletedLast: true, parts: fileParts(mapAt(volume), traits, draft, scene) };
    },
  });
  if (groupKindOf(workload) !== 'StatefulSet.apps') return volumes;
  const templates = listUnits(workload, ['spec', 'volumeClaimTemplates'], {
    identify: claimTemplateName,
    describe: () => ({ row: 'storage', obstacle: immutable(draft, "a StatefulSet's claim templates", ORPHAN_ADVICE) }),
  });
  return [...volumes, ...templates];
}

/** A container's mounts. Those that are no dependency fall under `own`, if it is given. */
export function mountUnits(container: JsonMap, workload: KubeObject, draft: Draft, scene: Scene, own?: Traits): Unit[] {
  const volumes = mapsAt(podSpecOf(workload), 'volumes');
  return [
    ['volumeMounts', 'mountPath'],
    ['volumeDevices', 'devicePath'],
  ].flatMap(([list = '', pathField = '']) =>
    listUnits(container, [list], {
      identify: byFields('name', 'subPath', pathField),
      describe: (mount) => {
        const name = stringAt(mount, 'name') ?? '';
        const traits = volumeTraits(volumes.find((volume) => volume.name === name) ?? { name }, draft, scene);
        const obstacle: Objection = ({ verb, holder, live }) => {
          if (verb === 'delete') return undefined;
          if (hasVolume(draft.source, name) && !hasVolume(draft.target, name)) return `Volume ${name} is not there.`;
          const others = mapsAt(holder, list).filter((other) => other !== mount && other !== live?.value);
          const rival = draft.live && others.find((other) => other[pathField] === dig(mount, pathField));
          return rival && `Volume ${rival.name} is mounted at the same path.`;
        };
        if (traits.row === 'storageDependencies') return { ...traits, obstacle };
        return { ...(own ?? traits), obstacle, kin: byFields('name', 'subPath')(mount) };
      },
    }),
  );
}
