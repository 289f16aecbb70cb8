// Tells a real change of the source from values that nobody chose.

import { jsonEqual } from '../../base/json.ts';
import type { Intent } from '../../desired/manifest.ts';
import type { Desired } from '../../desired/object.ts';
import { pathsIn, withoutPaths } from '../../desired/source/unstable.ts';
import type { FieldPath } from '../../objects/field-path.ts';
import type { KubeObject, ObjectId } from '../../objects/object.ts';
import type { Surroundings } from '../manifest-context.ts';

export function unboundPaths({ id }: Desired, { intent }: Surroundings): FieldPath[] {
  return [...pathsIn(intent.content.unstablePaths, id), ...pathsIn(intent.imagePaths, id)];
}

/** Whether the text around an object's random values has changed, such as another line of the same file. */
export function hasSteadyChange(id: ObjectId, { content, history }: Intent): boolean {
  const [was, is] = [history.previous, content].map((revision) => revision?.steadyHashes?.[id]);
  return was !== undefined && is !== undefined && was !== is;
}

/** Whether the source is as last deployed, but for values that differ in every render. */
export function isSameSource(
  { id, source }: Desired,
  previous: KubeObject | undefined,
  { intent }: Surroundings,
): boolean {
  const unstable = pathsIn(intent.content.unstablePaths, id);
  if (!previous || hasSteadyChange(id, intent)) return false;
  return jsonEqual(withoutPaths(previous, unstable), withoutPaths(source, unstable));
}
