import { dig } from '../../base/json.ts';
import { groupKindOf, groupOf, isCustomResource, type KubeObject, type TypeRef } from '../object.ts';
import { BUILT_IN_RULES } from './built-in-readiness.ts';
import { conventionalReadiness } from './conventions.ts';
import { isStale } from './generations.ts';
import { judgeKnownKind } from './kind-rule.ts';
import { type Readiness, type Rule, ready, UNOBSERVED, waiting } from './result.ts';
import { knownKindOf } from './rule-selection.ts';

/** What a custom resource says about itself; undefined when it says nothing that is understood. */
export function reportedReadiness(object: KubeObject): Readiness | undefined {
  if (dig(object, 'spec', 'suspend') === true) return ready('it is suspended');
  const known = knownKindOf(object);
  if (known) return judgeKnownKind(known, object);
  return isStale(object.status, object) ? UNOBSERVED : conventionalReadiness(object);
}

/** An entry of `spec.healthChecks`, compiled. Without `kind`, it is for the whole group. */
export interface HealthCheck {
  group: string;
  kind?: string;
  rule: Rule;
}

export function healthCheckOf(type: TypeRef, checks: readonly HealthCheck[]): HealthCheck | undefined {
  const ofGroup = checks.filter(({ group }) => group === groupOf(type));
  return ofGroup.find(({ kind }) => kind === type.kind) ?? ofGroup.find(({ kind }) => kind === undefined);
}

/** False for kinds that are ready as soon as they exist, and so need no wait. */
export function hasReadiness(type: TypeRef, checks: readonly HealthCheck[] = []): boolean {
  return isCustomResource(type) || BUILT_IN_RULES.has(groupKindOf(type)) || healthCheckOf(type, checks) !== undefined;
}

/** Judges one state of an object by its own status. */
export function readinessOf(object: KubeObject, checks: readonly HealthCheck[] = []): Readiness {
  if (object.metadata.deletionTimestamp) return waiting('it is being deleted');
  const check = healthCheckOf(object, checks);
  if (check) return isStale(object.status, object) ? UNOBSERVED : check.rule(object);
  const rule = isCustomResource(object) ? reportedReadiness : BUILT_IN_RULES.get(groupKindOf(object));
  return rule?.(object) ?? ready('it exists');
}
