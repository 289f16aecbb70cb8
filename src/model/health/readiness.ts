import { groupKindOf, isCustomResource, type KubeObject, type TypeRef } from '../object.ts';
import { BUILT_IN_RULES } from './built-in-readiness.ts';
import { reportedReadiness } from './custom-readiness.ts';
import { type Readiness, ready, waiting } from './verdict.ts';

/** False for the kinds that are ready by existing, which need no wait. */
export function hasReadiness(type: TypeRef): boolean {
  return isCustomResource(type) || BUILT_IN_RULES.has(groupKindOf(type));
}

/** Judges one state of an object by its own status. */
export function readinessOf(object: KubeObject): Readiness {
  if (object.metadata.deletionTimestamp) return waiting('it is being deleted');
  const rule = isCustomResource(object) ? reportedReadiness : BUILT_IN_RULES.get(groupKindOf(object));
  return rule?.(object) ?? ready('it exists');
}
