// The order that needs no annotation. An edge that would contradict a weight or an explicit dependency is left out.
import { groupBy } from '../../base/group-by.ts';
import { isCustomResource, isSecret } from '../../objects/object.ts';
import type { Operation, OperationGraph } from './operation-graph.ts';
import { prerequisitesAmong } from './prerequisites.ts';
import { isWebhookConfiguration, type Reference, referencesOf, referenceTo, subjectsOf } from './references.ts';
import { type Chain, PHASES, type Step } from './step.ts';

/** Definitions of one object are never written at once. Where no weight orders them, the source's order does. */
function orderSharedNames(graph: OperationGraph, chains: [Step, Chain][]): void {
  const shared = chains.filter(([{ object }]) => object.sharesName);
  for (const group of groupBy(shared, ([{ object, stage }]) => `${object.id} ${stage}`).values()) {
    for (const [index, [, { first }]] of group.entries()) {
      const earlier = group.slice(0, index).map(([, { last }]) => last);
      graph.orderWherePossible(earlier, first);
    }
  }
}

function orderByReferences(graph: OperationGraph, chains: [Step, Chain][]): void {
  const providers = new Map<Reference, Operation[]>();
  const provide = (reference: Reference, write: Operation): unknown =>
    providers.set(reference, [...(providers.get(reference) ?? []), write]);
  for (const [{ ref }, { present }] of chains) provide(referenceTo(ref.kind, ref.namespace, ref.name), present);
  // A workload needs its ServiceAccount's permissions as well as the account.
  for (const [{ object }, { present }] of chains) {
    for (const subject of object.source ? subjectsOf(object.source) : []) provide(`bindings of ${subject}`, present);
  }
  for (const [{ object, ref }, { present }] of chains) {
    const references = object.source ? referencesOf(object.source) : [];
    const needsPermissions = !ref.kind.endsWith('RoleBinding') && !isSecret(ref);
    const bindings = needsPermissions ? references.map((reference) => `bindings of ${reference}`) : [];
    const needed = [...references, ...bindings].flatMap((reference) => providers.get(reference) ?? []);
    graph.orderWherePossible(needed, present);
  }
}

function orderByPrerequisites(graph: OperationGraph, chains: [Step, Chain][]): void {
  const writes = new Map(
    chains.flatMap(([{ object }, { present }]) => (object.source ? [[object.source, present] as const] : [])),
  );
  const prerequisitesOf = prerequisitesAmong([...writes.keys()]);
  for (const [source, write] of writes) {
    const needed = prerequisitesOf(source).flatMap((first) => writes.get(first) ?? []);
    graph.orderWherePossible(needed, write);
  }
}

/**
 * Webhooks go after built-in objects, because one without its server would refuse them, and before custom resources.
 */
function orderWebhooks(graph: OperationGraph, chains: [Step, Chain][]): void {
  const writesOf = (test: (step: Step) => boolean): Operation[] =>
    chains.filter(([step]) => test(step)).map(([, { present }]) => present);
  const webhooks = writesOf(({ ref }) => isWebhookConfiguration(ref));
  if (webhooks.length === 0) return;
  const builtIn = writesOf(({ ref }) => !isWebhookConfiguration(ref) && !isCustomResource(ref));
  for (const webhook of webhooks) graph.orderWherePossible(builtIn, webhook);
  for (const custom of writesOf(({ ref }) => isCustomResource(ref))) graph.orderWherePossible(webhooks, custom);
}

export function addAutomaticOrder(graph: OperationGraph, chains: ReadonlyMap<Step, Chain>): void {
  orderSharedNames(graph, [...chains]);
  for (const stage of PHASES) {
    const written = [...chains].filter(([step]) => step.stage === stage && step.writes);
    orderByReferences(graph, written);
    orderByPrerequisites(graph, written);
    orderWebhooks(graph, written);
  }
}

// The order of hooks that have the same stage and weight.

/** Go compares strings by their bytes, and Helm keeps the render's order among equal names. */
function byName(a: Step, b: Step): number {
  return Buffer.compare(Buffer.from(a.ref.name), Buffer.from(b.ref.name));
}

/**
 * Runs the hooks one at a time, by name, as Helm does. Unlike in Helm, a hook goes after the hooks that it needs, such
 * as its ServiceAccount and that account's bindings. Otherwise it would wait until the timeout.
 */
export function inHookOrder(hooks: Step[]): Step[] {
  const sorted = hooks.toSorted(byName);
  const byReference = groupBy(sorted, ({ ref }) => referenceTo(ref.kind, ref.namespace, ref.name));
  const bindings = sorted.filter(({ ref }) => ref.kind.endsWith('RoleBinding'));
  const needsOf = ({ object: { source } }: Step): Step[] => {
    const references = source ? referencesOf(source) : [];
    const grants = bindings.filter(
      ({ object }) => object.source && subjectsOf(object.source).some((subject) => references.includes(subject)),
    );
    return [...references.flatMap((reference) => byReference.get(reference) ?? []), ...grants];
  };
  const seen = new Set<Step>();
  const withNeeds = (step: Step): Step[] => {
    if (seen.has(step)) return [];
    seen.add(step);
    return [...needsOf(step).flatMap(withNeeds), step];
  };
  return sorted.flatMap(withNeeds);
}
