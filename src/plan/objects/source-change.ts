// Tells a real change of the source from values that nobody chose.

import type { FieldPath } from '../../model/field-path.ts';
import { jsonEqual } from '../../model/json.ts';
import type { KubeObject, ObjectId } from '../../model/object.ts';
import type { Intent } from '../intent.ts';
import { pathsIn, withoutPaths } from '../source/unstable.ts';
import type { Desired } from './desired.ts';
import type { Surroundings } from './surroundings.ts';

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
