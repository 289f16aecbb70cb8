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

/** Names the fields that differ in every render. A stored revision is not rendered again, so it gets no note. */
export function withUnstableNote(object: Change, desired: DesiredManifest): Change {
  const ignored = object.live && object.source ? ignoredPaths(object.source, desired.manifest.ignoreFields) : [];
  const paths = pathsIn(desired.content.unstablePaths, object.id).filter((path) => !isWithin(path, ignored));
  if (paths.length === 0 || desired.kind !== 'deploy') return object;
  const message = `Unstable, as each render gives another value: ${enumerate(paths.map(formatPath))}.`;
  const rewritesSecret =
    isSecret(object.ref) && object.action === 'update' && paths.some((path) => changesValueAt(object, path));
  const advice = 'List the paths under ignoreFields to keep the live values.';
  const note = rewritesSecret
    ? warning('unstable', `This deploy rewrites the Secret. ${message} ${advice}`)
    : info('unstable', message);
  return { ...object, notes: [...object.notes, note] };
}

/** Names the Secrets whose data a rollback changes. */
export function revertedSecretNotes(objects: Change[], { kind }: DesiredManifest): Note[] {
  if (kind !== 'rollback') return [];
  const reverted = objects.filter((object) => isSecret(object.ref) && changesValueAt(object, ['data']));
  const names = reverted.map(({ ref }) => describeRef(ref));
  return names.length > 0 ? [warning('lifecycle', `Reverts ${enumerate(names)}.`)] : [];
}
