import { TazunaError } from '../../base/errors.ts';
import { type JsonMap, mapAt, mapsAt, stringAt, stringsAt } from '../../base/json.ts';
import { describeObject, groupKindOf } from '../../objects/object.ts';
import { addNote, type MergeState, type ObjectMerge } from '../merge-state.ts';

export interface StorageClasses {
  names: string[];
  defaultName?: string;
}

function replacementFor(
  missing: string,
  merge: ObjectMerge,
  state: MergeState,
  { names, defaultName }: StorageClasses,
): string {
  const configured = state.policy.fallbackStorageClass;
  const replacement = configured ?? defaultName;
  if (replacement !== undefined && names.includes(replacement)) return replacement;
  const lack = configured ? `the fallback "${configured}" too` : 'a default class too';
  const message = `${describeObject(merge.target)} needs storage class "${missing}". The cluster lacks it, and ${lack}.`;
  throw new TazunaError('plan', message, {
    remedy:
      names.length > 0
        ? `Set upgradePolicy.fallbackStorageClass to one of: ${names.toSorted().join(', ')}.`
        : 'Install a storage class, and name it in upgradePolicy.fallbackStorageClass.',
  });
}

function replaceClass(spec: JsonMap, merge: ObjectMerge, state: MergeState, classes: StorageClasses): void {
  const missing = String(spec.storageClassName);
  spec.storageClassName = replacementFor(missing, merge, state, classes);
  const message = `The cluster has no storage class "${missing}", so "${spec.storageClassName}" is used.`;
  const isShared = stringsAt(spec, 'accessModes').includes('ReadWriteMany');
  if (isShared) addNote(state, 'warning', `${message} Check that it supports ReadWriteMany.`, merge.id);
  else addNote(state, 'info', message, merge.id);
}

function claimSpecs({ row, target }: ObjectMerge): JsonMap[] {
  const templates = row === 'components' ? mapsAt(target, 'spec', 'volumeClaimTemplates') : [];
  return (row === 'storage' ? [target] : templates).map((claim) => mapAt(claim, 'spec'));
}

/** Replaces each new claim's storage class if the cluster lacks it. `listed` is undefined if we may not list them. */
export function replaceMissingClasses(state: MergeState, listed: StorageClasses | undefined): void {
  const merges = [...state.merges.values()];
  const created = merges.filter(({ target }) => groupKindOf(target) === 'StorageClass.storage.k8s.io');
  const names = [...(listed?.names ?? []), ...created.map(({ target }) => target.metadata.name)];
  for (const merge of merges.filter(({ live }) => !live)) {
    for (const spec of claimSpecs(merge)) {
      const wanted = stringAt(spec, 'storageClassName');
      // A claim for a named volume only needs the two class names to agree.
      if (!wanted || names.includes(wanted) || spec.volumeName) continue;
      if (listed) replaceClass(spec, merge, state, { ...listed, names });
      else addNote(state, 'info', `Storage class "${wanted}" was not checked: listing classes is forbidden.`, merge.id);
    }
  }
}
