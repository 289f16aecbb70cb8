import { type Attributes, currentSpan, type Span, traced } from '../base/tracing.ts';
import type { Manifest } from '../config/manifest.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { Operation } from '../plan/order/operation-graph.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { manifestSpan } from '../render/manifest-span.ts';

/** A milestone does nothing, and so has no span. */
const SPAN_NAMES: Record<Exclude<Operation['type'], 'milestone'>, string> = {
  begin: 'Manifest.Begin',
  commit: 'Manifest.Commit',
  settle: 'Manifest.Settle',
  'begin-release': 'Release.Begin',
  'commit-release': 'Release.Commit',
  command: 'Release.Command',
  write: 'Object.Write',
  delete: 'Object.Prune',
  cleanup: 'Object.Cleanup',
  ready: 'Wait.Ready',
  external: 'Wait.External',
  test: 'Wait.Test',
};

export function objectAttributes({ kind, namespace, name }: Omit<ObjectRef, 'apiVersion'>): Attributes {
  return { 'object.kind': kind, 'object.namespace': namespace, 'object.name': name };
}

function subjectOf(operation: Operation): Attributes {
  if (operation.type === 'test') return objectAttributes({ ...operation.test, kind: operation.test.resource.kind });
  if (operation.type === 'external') return objectAttributes(operation.target);
  if (!('object' in operation)) return {};
  return { ...objectAttributes(operation.object.ref), 'object.action': operation.object.action };
}

/** The spans of one execution. A manifest's span lasts from its first operation to its last. */
export class ExecutionTrace {
  readonly #execution = currentSpan();
  readonly #manifests = new Map<ManifestPlan, Span>();
  readonly #listed: Manifest[];

  constructor(listed: Manifest[]) {
    this.#listed = listed;
  }

  operation<T>(operation: Operation, work: () => Promise<T>): Promise<T> {
    if (!this.#execution || operation.type === 'milestone') return work();
    const { type, manifest, release } = operation;
    const attributes = {
      'manifest.name': manifest?.desired.manifest.name,
      'release.name': release?.key,
      ...subjectOf(operation),
    };
    const run = (): Promise<T> => traced({ name: SPAN_NAMES[type], attributes }, work);
    return manifest ? this.#spanOf(manifest, this.#execution).cover(run) : run();
  }

  /** Fails the execution, and the manifest if there is one. Each keeps its first error. */
  fail(manifest: ManifestPlan | undefined, error: unknown): void {
    this.#execution?.fail(error);
    if (manifest) this.#manifests.get(manifest)?.fail(error);
  }

  #spanOf(plan: ManifestPlan, execution: Span): Span {
    const known = this.#manifests.get(plan);
    if (known) return known;
    const { kind, manifest } = plan.desired;
    const source = this.#listed.find(({ name }) => name === manifest.name)?.source;
    const verb = kind === 'uninstall' ? 'Destroy' : 'Apply';
    const span = execution.child(manifestSpan(verb, manifest.name, manifest.type, source));
    span.annotate({ 'manifest.rollback': kind === 'rollback' || undefined });
    this.#manifests.set(plan, span);
    return span;
  }
}
