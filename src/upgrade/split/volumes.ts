import { dig, type Json, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { groupKindOf, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { type PodReference, volumeReferences } from '../../objects/pod-references.ts';
import { claimTemplateName, mountsOf, referenceId } from '../classify/references.ts';
import type { MergeState, ObjectMerge } from '../merge-state.ts';
import {
  byFields,
  type HoldReason,
  type ListShape,
  leafUnits,
  listUnits,
  type Parts,
  type Traits,
  type Unit,
} from '../units/unit.ts';
import { immutable, needs, statefulOwner } from './blockers.ts';

const CONTENT_ONLY = "Only a config file's content is updated; its name, path and mode stay.";
const ORPHAN_ADVICE =
  ' To get it, delete the StatefulSet with "kubectl delete --cascade=orphan" and apply again;' +
  ' the new one has none of your customisations.';

/** The rule for a volume and its mounts, which depends on whose claim or files it holds. */
function volumeTraits(volume: Json, merge: ObjectMerge, state: MergeState): Traits {
  const item = stringAt(volume, 'name');
  const references = volumeReferences(volume);
  const ids = references.map((reference) => referenceId(merge.target, reference));
  const owners = references.map(
    (reference) =>
      state.roles.get(referenceId(merge.target, reference))?.component ?? statefulOwner(reference, merge, state),
  );
  const far = owners.find((owner) => owner !== undefined && owner !== merge.component);
  if (far !== undefined || ids.some((id) => state.absentClaims.has(id)))
    return { row: 'storageDependencies', item, far };
  if (!references.some(({ kind }) => kind !== 'PersistentVolumeClaim')) return { row: 'storage', item };
  return { row: 'configFiles', item, limit: ({ verb }) => (verb === 'update' ? CONTENT_ONLY : undefined) };
}

/** The files that a volume, or a source of a projected one, picks from its objects. */
function fileParts(volume: JsonMap, traits: Traits, merge: ObjectMerge, state: MergeState): Parts | undefined {
  const references = volumeReferences(volume);
  const describeFiles = (entry: Json, used: PodReference[]): Traits & Pick<Unit, 'parts'> => ({
    ...traits,
    blocker: needs(state, merge, used),
    parts: fileParts(mapAt(entry), traits, merge, state),
  });
  const objectsOf = (source: Json): PodReference[] =>
    volumeReferences(source).map(({ kind, name }) => ({ kind, name }));
  const [type] = ['projected', 'configMap', 'secret'].filter((field) => dig(volume, field) !== undefined);
  if (type === undefined) return undefined;
  const sources: ListShape = {
    identify: (source) => [...Object.keys(mapAt(source)), ...objectsOf(source).map(({ name }) => name)].join(' '),
    describe: (source) => describeFiles(source, objectsOf(source)),
  };
  const items: ListShape = {
    identify: byFields('key'),
    describe: (file) =>
      describeFiles(
        file,
        references.map((used) => ({ ...used, keys: [byFields('key')(file)] })),
      ),
  };
  const entries =
    type === 'projected' ? listUnits(volume, [type, 'sources'], sources) : listUnits(volume, [type, 'items'], items);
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

export function volumeUnits(workload: KubeObject, podPath: string[], merge: ObjectMerge, state: MergeState): Unit[] {
  const volumes = listUnits(workload, [...podPath, 'volumes'], {
    identify: byFields('name'),
    describe: (volume) => {
      const traits = volumeTraits(volume, merge, state);
      const lacking = needs(state, merge, volumeReferences(volume));
      const blocker: HoldReason = (attempt) =>
        attempt.verb === 'delete' && mountsOf(merge.target, dig(volume, 'name')).length > 0
          ? 'A container still mounts this volume.'
          : lacking(attempt);
      return { ...traits, blocker, deletedLast: true, parts: fileParts(mapAt(volume), traits, merge, state) };
    },
  });
  if (groupKindOf(workload) !== 'StatefulSet.apps') return volumes;
  const templates = listUnits(workload, ['spec', 'volumeClaimTemplates'], {
    identify: claimTemplateName,
    describe: () => ({ row: 'storage', blocker: immutable(merge, "a StatefulSet's claim templates", ORPHAN_ADVICE) }),
  });
  return [...volumes, ...templates];
}

/** A container's mounts. `own`, if given, is the rule for those that are no storage dependency. */
export function mountUnits(
  container: JsonMap,
  workload: KubeObject,
  merge: ObjectMerge,
  state: MergeState,
  own?: Traits,
): Unit[] {
  const volumes = mapsAt(podSpecOf(workload), 'volumes');
  return Object.entries({ volumeMounts: 'mountPath', volumeDevices: 'devicePath' }).flatMap(([list, pathField]) =>
    listUnits(container, [list], {
      identify: byFields('name', 'subPath', pathField),
      describe: (mount) => {
        const name = stringAt(mount, 'name') ?? '';
        const traits = volumeTraits(volumes.find((volume) => volume.name === name) ?? { name }, merge, state);
        const blocker: HoldReason = ({ verb, holder, live }) => {
          if (verb === 'delete') return undefined;
          if (hasVolume(merge.source, name) && !hasVolume(merge.target, name)) return `Volume ${name} is not there.`;
          const others = mapsAt(holder, list).filter((other) => other !== mount && other !== live?.value);
          const conflict = merge.live && others.find((other) => other[pathField] === dig(mount, pathField));
          return conflict && `Volume ${conflict.name} is mounted at the same path.`;
        };
        if (traits.row === 'storageDependencies') return { ...traits, blocker };
        return { ...(own ?? traits), blocker, kin: byFields('name', 'subPath')(mount) };
      },
    }),
  );
}
