// Computes the reviewed facts as if `.Release.Revision` were 1, so that another deploy does not invalidate a review.

import { type DesiredManifest, imagePathsOf } from '../../desired/manifest.ts';
import { hookEventsOf } from '../../desired/source/repeats.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { formatPath, isWithin } from '../../objects/field-path.ts';
import { type KubeObject, objectId, refId } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import type { Change, Fact } from '../change.ts';
import { differenceFacts } from '../changes/source-facts.ts';
import type { ManifestPlan } from '../plan.ts';

export function reviewedForm({ object, atFirstRevision }: RenderedObject): KubeObject {
  return atFirstRevision ?? object;
}

function byField(facts: Fact[]): Map<string, Fact> {
  return new Map(facts.map((fact) => [`${fact.kind} ${formatPath(fact.path)}`, fact]));
}

/** The last deployed object at revision 1. If its name contains the revision, it was deployed under another name. */
function reviewedBefore({ previous }: Change, after: KubeObject, { history }: DesiredManifest): KubeObject | undefined {
  const isIt = (each: RenderedObject): boolean =>
    previous
      ? each.object === previous
      : objectId(reviewedForm(each)) === objectId(after) && hookEventsOf(each.object) === hookEventsOf(after);
  const found = history.previous?.objects.find(isIt);
  return found ? reviewedForm(found) : previous;
}

function changeAtRevision1(plan: Change, desired: DesiredManifest): Change {
  const { id, source, previous } = plan;
  const rendered = desired.content.objects.find(({ object }) => object === source);
  if (!source || !rendered) return plan;
  const after = reviewedForm(rendered);
  const before = reviewedBefore(plan, after, desired);
  if (after === source && before === previous) return plan;
  const [actual, reviewed] = [byField(differenceFacts(previous, source)), byField(differenceFacts(before, after))];
  const shared = plan.facts.flatMap((fact): Fact[] => {
    const key = `${fact.kind} ${formatPath(fact.path)}`;
    const counterpart = actual.has(key) ? reviewed.get(key) : fact;
    return counterpart ? [fact.value === undefined ? fact : counterpart] : [];
  });
  const pathOnly = [...pathsIn(desired.content.unstablePaths, id), ...pathsIn(imagePathsOf(desired), id)];
  const others = [...reviewed]
    .filter(([key]) => plan.action !== 'unchanged' && !actual.has(key))
    .map(([, fact]) => (isWithin(fact.path, pathOnly) ? { kind: fact.kind, path: fact.path } : fact));
  return { ...plan, facts: [...shared, ...others], reviewId: (plan.reviewId ?? id).replace(id, () => objectId(after)) };
}

/** Deleting `migrate-2` in favour of `migrate-3` follows from any deploy, and so needs no review of its own. */
function deletionAtRevision1(plan: Change, { content, history, deployType }: DesiredManifest): Change {
  const entry = history.inventory.find((each) => refId(each) === plan.id);
  const reviewId = refId({ ...plan.ref, name: entry?.nameAtFirstRevision ?? plan.ref.name });
  const isSuccessor = (each: RenderedObject): boolean =>
    objectId(reviewedForm(each)) === reviewId && objectId(each.object) !== plan.id;
  const isReplaced = deployType !== 'delete' && content.objects.some(isSuccessor);
  return { ...plan, reviewId, facts: isReplaced ? [] : plan.facts };
}

export function withFactsAtFirstRevision(plan: ManifestPlan): ManifestPlan {
  const { desired } = plan;
  const { content, history } = desired;
  const dependsOnRevision =
    [content, history.previous].some((each) => each?.objects.some(({ atFirstRevision }) => atFirstRevision)) ||
    history.inventory.some(({ nameAtFirstRevision }) => nameAtFirstRevision);
  if (!dependsOnRevision) return plan;
  return {
    ...plan,
    objects: plan.objects.map((object) => changeAtRevision1(object, desired)),
    deletions: plan.deletions.map((object) => deletionAtRevision1(object, desired)),
  };
}
