// The cluster as it will be after the plan: what was read, with the plan's changes laid over it.

import { groupBy } from '../../../base/group-by.ts';
import type { Scope } from '../../../kube/cluster.ts';
import type { KubeError } from '../../../kube/kube-error.ts';
import {
  groupKindOf,
  type KubeObject,
  namespaceRef,
  type ObjectId,
  type ObjectRef,
  objectId,
  refId,
  type TypeRef,
} from '../../../objects/object.ts';
import { type Change, isWrite } from '../../../plan/change.ts';
import type { Operation } from '../../../plan/order/operation-graph.ts';

/** What preflight has read. A request that failed has no entry. */
export interface Answers {
  objects: Map<ObjectId, KubeObject | 'absent'>;
  /** By `scopeId`. */
  lists: Map<string, KubeObject[]>;
  /** What the server made of each workload's Pod, or why it refused it. */
  pods: Map<Change, KubeObject | KubeError>;
}

export function scopeId(scope: Scope): string {
  return `${groupKindOf(scope)}/${scope.namespace ?? ''}`;
}

/** The object after the change; undefined if there will be none. */
function resultOf(change: Change): KubeObject | undefined {
  if (change.action === 'delete') return undefined;
  if (change.action === 'unchanged') return change.live;
  return change.action === 'update' ? change.preview : change.write.body;
}

export class PlannedCluster {
  readonly changes: Change[];
  readonly answers: Answers;
  readonly #operations: Operation[];
  readonly #byId: Map<ObjectId, Change[]>;
  readonly #byKind: Map<string, Change[]>;
  readonly #afterWait = new Map<Change, Set<Change>>();

  constructor(changes: Change[], operations: Operation[], answers?: Answers) {
    this.changes = changes;
    this.answers = answers ?? { objects: new Map(), lists: new Map(), pods: new Map() };
    this.#operations = operations;
    this.#byId = groupBy(changes, ({ id }) => id);
    this.#byKind = groupBy(changes, ({ ref }) => groupKindOf(ref));
  }

  /** Where hooks or manifests share an object, a write counts before a deletion. */
  changeOf(ref: ObjectRef): Change | undefined {
    const changes = this.#byId.get(refId(ref)) ?? [];
    return changes.find(isWrite) ?? changes[0];
  }

  /** The plan's entries of one type, in one namespace or in all. */
  changesIn({ namespace, ...type }: Scope): Change[] {
    const changes = this.#byKind.get(groupKindOf(type)) ?? [];
    return changes.filter(({ ref }) => namespace === undefined || ref.namespace === namespace);
  }

  namespaceAction(namespace: string | undefined): Change['action'] | undefined {
    return namespace === undefined ? undefined : this.changeOf(namespaceRef(namespace))?.action;
  }

  /** Undefined if it is not known whether the object will exist. */
  get(ref: ObjectRef): KubeObject | 'absent' | undefined {
    const change = this.changeOf(ref);
    if (change) return resultOf(change) ?? 'absent';
    return this.namespaceAction(ref.namespace) === 'create' ? 'absent' : this.answers.objects.get(refId(ref));
  }

  /** The objects as they are now. Undefined if they were not read. */
  listLive(scope: Scope): KubeObject[] | undefined {
    return this.namespaceAction(scope.namespace) === 'create' ? [] : this.answers.lists.get(scopeId(scope));
  }

  /** The objects as they will be. If the list was not read, only those of the plan. */
  list(type: TypeRef, namespace?: string): KubeObject[] {
    const scope = { ...type, namespace };
    const others = (this.listLive(scope) ?? []).filter((object) => !this.#byId.has(objectId(object)));
    const planned = this.changesIn(scope).filter((change) => this.changeOf(change.ref) === change);
    return [...others, ...planned.flatMap((change) => resultOf(change) ?? [])];
  }

  /** Whether the run makes the change `later` only once the object of `first` is ready. */
  waitsFor(first: Change, later: Change): boolean {
    const changes = this.#afterWait.get(first) ?? this.#changesAfterWait(first);
    this.#afterWait.set(first, changes);
    return changes.has(later);
  }

  #changesAfterWait(change: Change): Set<Change> {
    const later = new Set(
      this.#operations.filter((step) => step.type === 'ready' && step.object === change).slice(0, 1),
    );
    const changes = new Set<Change>();
    for (const step of later) {
      for (const next of step.before) later.add(next);
      if ((step.type === 'write' && !step.repeat) || step.type === 'delete') changes.add(step.object);
    }
    return changes;
  }
}
