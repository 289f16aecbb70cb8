import { dig } from '../../base/json.ts';
import type { KubeObject } from '../object.ts';
import { conventionalReadiness } from './conventions.ts';
import { isStale } from './generations.ts';
import { judgeKnownKind } from './kind-rule.ts';
import { knownKindOf } from './known-kinds.ts';
import { type Readiness, ready, UNOBSERVED } from './result.ts';

/** What a custom resource says about itself; undefined when it says nothing that is understood. */
export function reportedReadiness(object: KubeObject): Readiness | undefined {
  if (dig(object, 'spec', 'suspend') === true) return ready('it is suspended');
  const known = knownKindOf(object);
  if (known) return judgeKnownKind(known, object);
  return isStale(object.status, object) ? UNOBSERVED : conventionalReadiness(object);
}
