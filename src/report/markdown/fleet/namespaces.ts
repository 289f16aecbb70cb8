// Where targets put the same objects into namespaces of their own, a placeholder lets their changes be shown once.
import { escapeRegExp, maxBy } from 'es-toolkit';
import { groupBy } from '../../../base/group-by.ts';
import type { ChangeDocument, Note, PlanDocument } from '../../../contract/documents.ts';
import { changesToReview } from '../../../contract/review.ts';
import { HASH_SUFFIX } from '../../../objects/hash-suffix.ts';
import type { ObjectRef } from '../../../objects/object.ts';
import type { ViewedTarget } from './target.ts';

/** No real namespace has capitals. */
export const NAMESPACE = 'NAMESPACE';

interface Placed {
  target: ViewedTarget;
  change: ChangeDocument;
  namespace?: string;
}

/** The changes to each object that several targets change, in whatever namespace. */
function sharedObjects(targets: ViewedTarget[]): [Placed, ...Placed[]][] {
  const placed = targets.flatMap((target) =>
    (target.plan?.manifests ?? []).flatMap((manifest) =>
      changesToReview(manifest).map((change) => {
        const { action, kind, name, namespace } = change;
        const object = JSON.stringify([target.project, manifest.name, action, kind, name.replace(HASH_SUFFIX, '')]);
        return { target, change, namespace, object };
      }),
    ),
  );
  const objects = [...groupBy(placed, ({ object }) => object).values()];
  return objects.filter((places) => places.some(({ target }) => target !== places[0].target));
}

/** By target, the namespace with the most objects that another target has in a different one. */
function ownNamespaces(objects: [Placed, ...Placed[]][]): Map<ViewedTarget, string | undefined> {
  const moving = objects.filter((places) => {
    const isOnceInEach = new Set(places.map(({ target }) => target)).size === places.length;
    return isOnceInEach && places.some(({ namespace }) => namespace !== places[0].namespace);
  });
  return new Map(
    [...groupBy(moving.flat(), ({ target }) => target)].map(([target, places]) => [
      target,
      maxBy([...groupBy(places, ({ namespace }) => namespace)], ([, { length }]) => length)?.[0],
    ]),
  );
}

/** A change that is not among `shared` keeps its namespace. */
function withPlaceholder(plan: PlanDocument, namespace: string, shared: Set<ChangeDocument>): PlanDocument {
  const inName = new RegExp(`(?<![\\w./-])${escapeRegExp(namespace)}(?=/)`, 'g');
  const inField = new RegExp(`(?<=^[-+ ] +namespace: )${escapeRegExp(namespace)}$`, 'gm');
  const note = (one: Note): Note => ({ ...one, message: one.message.replace(inName, NAMESPACE) });
  const ref = <T extends ObjectRef>(one: T): T =>
    one.namespace === namespace ? { ...one, namespace: NAMESPACE } : one;
  const masked = (one: ChangeDocument): ChangeDocument => ({
    ...ref(one),
    diff: one.diff.replace(inField, NAMESPACE),
    destructive: one.destructive?.replace(inName, NAMESPACE),
    notes: one.notes.map(note),
  });
  const change = (one: ChangeDocument): ChangeDocument => (shared.has(one) ? masked(one) : one);
  const manifests = plan.manifests.map((manifest) => ({
    ...manifest,
    changes: manifest.changes.map(change),
    stored: manifest.stored?.map(change),
    held: manifest.held.map((held) => ({ ...held, object: ref(held.object) })),
    notes: manifest.notes.map(note),
  }));
  return { ...plan, manifests, notes: plan.notes.map(note) };
}

export function withNamespacePlaceholders(targets: ViewedTarget[]): ViewedTarget[] {
  const objects = sharedObjects(targets);
  const namespaces = ownNamespaces(objects);
  const shared = new Set(objects.flat().map(({ change }) => change));
  return targets.map((target) => {
    const namespace = namespaces.get(target);
    return namespace && target.plan
      ? { ...target, namespace, plan: withPlaceholder(target.plan, namespace, shared) }
      : target;
  });
}
