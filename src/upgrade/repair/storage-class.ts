import { TazunaError } from '../../base/errors.ts';
import { mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { describeObject, groupKindOf } from '../../objects/object.ts';
import { addNote, type Draft, type Scene } from '../merge-state.ts';

export interface StorageClasses {
  names: string[];
  defaultName?: string;
}

function replacementFor(missing: string, draft: Draft, scene: Scene, { names, defaultName }: StorageClasses): string {
  const configured = scene.policy.fallbackStorageClass;
  const replacement = configured ?? defaultName;
  if (replacement !== undefined && names.includes(replacement)) return replacement;
  const lack = configured ? `the fallback "${configured}" too` : 'a default class too';
  const message = `${describeObject(draft.target)} needs storage class "${missing}". The cluster lacks it, and ${lack}.`;
  throw new TazunaError('plan', message, {
    remedy:
      names.length > 0
        ? `Set upgradePolicy.fallbackStorageClass to one of: ${names.toSorted().join(', ')}.`
        : 'Install a storage class, and name it in upgradePolicy.fallbackStorageClass.',
  });
}

/** Gives each new claim whose class the cluster lacks one that it has. `listed` is undefined when we may not look. */
export function replaceMissingClasses(scene: Scene, listed: StorageClasses | undefined): void {
  const drafts = [...scene.drafts.values()];
  const created = drafts.filter(({ target }) => groupKindOf(target) === 'StorageClass.storage.k8s.io');
  const classes = {
    ...listed,
    names: [...(listed?.names ?? []), ...created.map(({ target }) => target.metadata.name)],
  };
  for (const draft of drafts.filter(({ live }) => !live)) {
    const claims = draft.row === 'storage' ? [draft.target] : [];
    if (draft.row === 'components')
      claims.push(...(mapsAt(draft.target, 'spec', 'volumeClaimTemplates') as typeof claims));
    for (const spec of claims.map((claim) => mapAt(claim, 'spec'))) {
      const wanted = stringAt(spec, 'storageClassName');
      // A claim for a named volume only needs the two class names to agree.
      if (!wanted || classes.names.includes(wanted) || spec.volumeName) continue;
      if (!listed) {
        addNote(scene, 'info', `Storage class "${wanted}" was not checked: listing classes is forbidden.`, draft.id);
        continue;
      }
      spec.storageClassName = replacementFor(wanted, draft, scene, classes);
      const message = `The cluster has no storage class "${wanted}", so "${spec.storageClassName}" is used.`;
      const isShared = Array.isArray(spec.accessModes) && spec.accessModes.includes('ReadWriteMany');
      if (isShared) addNote(scene, 'warning', `${message} Check that it supports ReadWriteMany.`, draft.id);
      else addNote(scene, 'info', message, draft.id);
    }
  }
}
