// Tells a real change of the source from values that nobody chose.

import { jsonEqual } from '../../base/json.ts';
import { type DesiredManifest, imagePathsOf } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { pathsIn, withoutPaths } from '../../desired/source/unstable.ts';
import type { FieldPath } from '../../objects/field-path.ts';
import type { KubeObject, ObjectId } from '../../objects/object.ts';
import type { ManifestContext } from '../manifest-context.ts';

export function unboundPaths({ id }: DesiredObject, { desired }: ManifestContext): FieldPath[] {
  return [...pathsIn(desired.content.unstablePaths, id), ...pathsIn(imagePathsOf(desired), id)];
}

/** Whether the text around an object's random values has changed, such as another line of the same file. */
export function hasSteadyChange(id: ObjectId, { content, history }: DesiredManifest): boolean {
  const [was, is] = [history.previous, content].map((revision) => revision?.steadyHashes?.[id]);
  return was !== undefined && is !== undefined && was !== is;
}

/** Whether the source is as last deployed, but for values that differ in every render. */
export function isSameSource(
  { id, source }: DesiredObject,
  previous: KubeObject | undefined,
  { desired }: ManifestContext,
): boolean {
  const unstable = pathsIn(desired.content.unstablePaths, id);
  if (!previous || hasSteadyChange(id, desired)) return false;
  return jsonEqual(withoutPaths(previous, unstable), withoutPaths(source, unstable));
}
