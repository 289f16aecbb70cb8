// Notes about random values, and about Secret data, which a diff hides.

import { enumerate } from '../base/enumerate.ts';
import type { Note } from '../contract/documents.ts';
import { info, warning } from '../contract/notes.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import { pathsIn } from '../desired/source/unstable.ts';
import { type FieldPath, formatPath, isWithin } from '../objects/field-path.ts';
import { describeRef, isSecret } from '../objects/object.ts';
import { type Change, isWrite } from './change.ts';
import { differsAt } from './changes/fields/comparison.ts';
import { ignoredPaths } from './changes/fields/kept-fields.ts';

function changesValueAt(object: Change, path: FieldPath): boolean {
  return isWrite(object) && differsAt(object.live, object.preview, path);
}

/** `changed` are those of the random `paths` whose live value this deploy replaces. */
export function randomValueNote(
  { ref, action }: Pick<Change, 'ref' | 'action'>,
  paths: FieldPath[],
  changed: FieldPath[],
): Note {
  const fields = (changed.length > 0 ? changed : paths).map(formatPath);
  if (changed.length === 0) return info('unstable', `Each render generates a new value for ${enumerate(fields)}.`);
  const noun = fields.every((field) => /passw(or)?d\W*$/i.test(field)) ? 'password' : 'value';
  const what = `the ${noun}${fields.length > 1 ? 's' : ''}`;
  const message = `This deploy changes ${what} in ${enumerate(fields)}, because each render generates a new one.`;
  if (!isSecret(ref) || action !== 'update') return info('unstable', message);
  const advice = `To keep ${what} that the cluster has, list ${fields.length > 1 ? 'these fields' : 'this field'} under ignoreFields.`;
  return warning('unstable', `${message} ${advice}`);
}

/** Names the fields that differ in every render. A stored revision is not rendered again, so it gets no note. */
export function withUnstableNote(object: Change, desired: DesiredManifest): Change {
  const ignored = object.live && object.source ? ignoredPaths(object.source, desired.manifest.ignoreFields) : [];
  const paths = pathsIn(desired.content.unstablePaths, object.id).filter((path) => !isWithin(path, ignored));
  if (paths.length === 0 || desired.kind !== 'deploy') return object;
  const changed = paths.filter((path) => object.live && changesValueAt(object, path));
  return { ...object, notes: [...object.notes, randomValueNote(object, paths, changed)] };
}

/** Names the Secrets whose data a rollback changes. */
export function revertedSecretNotes(objects: Change[], { kind }: DesiredManifest): Note[] {
  if (kind !== 'rollback') return [];
  const reverted = objects.filter((object) => isSecret(object.ref) && changesValueAt(object, ['data']));
  const names = reverted.map(({ ref }) => describeRef(ref));
  return names.length > 0 ? [warning('lifecycle', `Reverts ${enumerate(names)}.`)] : [];
}
