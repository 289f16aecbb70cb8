import type { ClusterTest } from '../../config/manifest.ts';
import type { ExternalDependency } from '../../objects/annotations/directives.ts';
import { describeRef, type ObjectRef } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';

export type Task =
  /** Does nothing: joins what comes before it. */
  | { type: 'milestone'; label: string }
  /** `begin` records a pending revision, `commit` marks it succeeded, and `settle` removes pruned inventory entries. */
  | { type: 'begin' | 'commit' | 'settle' }
  /** `repeat`: the object was written in an earlier stage of this run. */
  | { type: 'write'; object: Change; repeat: boolean }
  /**
   * `required`: another object depends on it, so `fail-mode` cannot ignore its failure. `succeededHooks`: the earlier
   * hooks of its stage that are deleted on success, even if this one fails.
   */
  | { type: 'ready'; object: Change; required: boolean; deferred: boolean; succeededHooks: Change[] }
  | { type: 'external'; dependency: ExternalDependency; target: ObjectRef; object: Change }
  /** Deletes an object whose stage is done. */
  | { type: 'cleanup'; object: Change; cause: 'succeeded' | 'uninstall' }
  /** Prunes an object. */
  | { type: 'delete'; object: Change }
  | { type: 'test'; test: ClusterTest };

export type Operation = Task & {
  manifest?: ManifestPlan;
  /** Must all be done before this one starts. */
  after: Set<Operation>;
  before: Set<Operation>;
};

export function describeOperation(operation: Operation): string {
  switch (operation.type) {
    case 'milestone':
      return operation.label;
    case 'begin':
    case 'commit':
    case 'settle':
      return `${operation.type} manifest ${operation.manifest?.desired.manifest.name}`;
    case 'write':
      return describeRef(operation.object.ref);
    case 'ready':
      return `${describeRef(operation.object.ref)} is ready`;
    case 'external':
      return `wait for ${describeRef(operation.target)}`;
    case 'cleanup':
    case 'delete':
      return `delete ${describeRef(operation.object.ref)}`;
    case 'test':
      return `test ${describeRef({ ...operation.test, kind: operation.test.resource.kind })}`;
  }
}
