import { partition } from 'es-toolkit';
import type { ClusterTest } from '../../config/manifest.ts';
import type { ExternalDependency } from '../../objects/annotations/directives.ts';
import { describeRef, type ObjectRef } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import type { PlannedCommand, ReleasePlan } from '../release-plan.ts';

export type Task =
  /** Does nothing: joins what comes before it. */
  | { type: 'milestone'; label: string }
  /** `begin` records a pending revision, `commit` marks it succeeded, and `settle` removes pruned inventory entries. */
  | { type: 'begin' | 'commit' | 'settle' }
  /** Records that a release has begun, or that its deploy or uninstall has succeeded. */
  | { type: 'begin-release' | 'commit-release'; release: ReleasePlan }
  | ({ type: 'command' } & PlannedCommand)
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
  release?: ReleasePlan;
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
    case 'begin-release':
    case 'commit-release':
      return `release ${operation.release.key}`;
    case 'command':
      return describeRef(operation.change.ref);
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

/** Everything that must wait for `start`, and `start` itself. */
function followersOf(start: Operation): Set<Operation> {
  const found = new Set([start]);
  for (const operation of found) for (const next of operation.before) found.add(next);
  return found;
}

/** Operations and what each waits for. */
export class OperationGraph {
  readonly operations: Operation[] = [];

  add(task: Task, manifest: ManifestPlan | undefined, after: Operation[] = []): Operation {
    const operation: Operation = { ...task, manifest, after: new Set(), before: new Set() };
    this.operations.push(operation);
    this.order(after, operation);
    return operation;
  }

  milestone(label: string, manifest: ManifestPlan | undefined, after: Operation[] = []): Operation {
    return this.add({ type: 'milestone', label }, manifest, after);
  }

  /** The operations that `build` adds belong to `release`. */
  inRelease<T>(release: ReleasePlan, build: () => T): T {
    const first = this.operations.length;
    const result = build();
    for (const operation of this.operations.slice(first)) operation.release = release;
    return result;
  }

  order(earlier: Operation[], later: Operation): void {
    for (const operation of earlier) {
      later.after.add(operation);
      operation.before.add(later);
    }
  }

  /** Adds the edges that close no cycle, and returns the operations for which that was impossible. */
  orderWherePossible(earlier: Operation[], later: Operation): Operation[] {
    if (earlier.length === 0) return [];
    const followers = followersOf(later);
    const [impossible, possible] = partition(earlier, (operation) => followers.has(operation));
    this.order(possible, later);
    return impossible;
  }

  /** Each operation after those it waits for. Those in or behind a cycle are missing. */
  sorted(): Operation[] {
    const waiting = new Map(this.operations.map((operation) => [operation, operation.after.size]));
    const sorted = this.operations.filter((operation) => operation.after.size === 0);
    for (const operation of sorted) {
      for (const next of operation.before) {
        const left = (waiting.get(next) ?? 0) - 1;
        waiting.set(next, left);
        if (left === 0) sorted.push(next);
      }
    }
    return sorted;
  }

  /** One cycle, each operation waiting for the next and the last for the first. */
  findCycle(): Operation[] | undefined {
    const free = new Set(this.sorted());
    const trail = new Set<Operation>();
    let current = this.operations.find((operation) => !free.has(operation));
    while (current && !trail.has(current)) {
      trail.add(current);
      current = [...current.after].find((operation) => !free.has(operation));
    }
    const path = [...trail];
    return current && path.slice(path.indexOf(current));
  }
}
