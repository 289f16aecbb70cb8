import { isMap, type JsonMap, jsonEqual } from '../../base/json.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { valueAt } from '../../objects/field-path.ts';
import { withoutServerFields } from '../../objects/object.ts';
import { sensitivityOf } from '../../secrets/redaction/known-secrets.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';
import { type Change, isWrite } from '../change.ts';
import { maskChange } from './diff/object-diff.ts';

/** The live object and what the change makes of it, with every value hidden that a diff would hide. */
export function maskedVersionsOf(
  change: Change,
  { history }: DesiredManifest,
  redactor: Redactor,
): { before?: JsonMap; after?: JsonMap } {
  const { id, source, previous, live } = change;
  // The redactor does not know a provider's value that was edited by hand, so that is hidden by its path.
  const hiddenPaths = pathsIn(history.previous?.secretPaths ?? {}, id).filter(
    (path) => live && !jsonEqual(valueAt(live, path), valueAt(previous, path)),
  );
  const sides = {
    before: live && withoutServerFields(live),
    after: isWrite(change) ? withoutServerFields(change.preview) : undefined,
  };
  const [before, after] = maskChange({ ...sides, ...sensitivityOf(source, previous, live), hiddenPaths }, redactor);
  return { before: isMap(before) ? before : undefined, after: isMap(after) ? after : undefined };
}
