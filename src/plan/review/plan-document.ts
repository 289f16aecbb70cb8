import { stringAt } from '../../base/json.ts';
import { mapInTurns } from '../../base/map-in-turns.ts';
import {
  type ChangeDocument,
  DOCUMENT_FORMAT,
  FACTS_VERSION,
  type ManifestDocument,
  type Note,
  type PlanDocument,
  type Summary,
} from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import { changesToReview, imagesDigest } from '../../contract/review.ts';
import type { DesiredContext } from '../../desired/context.ts';
import { type DesiredManifest, lastRunIsUnfinished } from '../../desired/manifest.ts';
import { givenImages } from '../../desired/source/images.ts';
import { HASH_SUFFIX } from '../../objects/hash-suffix.ts';
import { isSyncHook } from '../../objects/helmfile-release.ts';
import { describeRef, type ObjectId } from '../../objects/object.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';
import { type Change, type Deletion, isChange, type WriteChange } from '../change.ts';
import type { Ordering } from '../order/ordering.ts';
import { outlineOf } from '../order/outline.ts';
import { changesOf, type ManifestPlan } from '../plan.ts';
import { deletionCausesOf, describeLaterDeletions } from '../prune/deletion-causes.ts';
import { releaseNotes } from '../release-plan.ts';
import { viewOfChange } from './change-view.ts';
import { planDigest } from './fingerprints.ts';
import { type ManifestReview, reviewManifest } from './manifest-review.ts';
import { SharedForms } from './shared-forms.ts';

export interface DescribedPlan {
  document: PlanDocument;
  /** Says in words what a fact's fingerprint stands for. */
  explain(fingerprint: string): string | undefined;
  sharedForms: SharedForms;
}

function hasUpgradeNews({ needsRecording, held, desired: { content, history } }: ManifestPlan): boolean {
  const isSwitched = (content.upgradePolicy === undefined) !== (history.previous?.upgradePolicy === undefined);
  return needsRecording && (held.length > 0 || isSwitched);
}

/** Pairs each new hash-suffixed ConfigMap or Secret with the deleted one of the same base name. */
function renamesOf({ objects, deletions }: ManifestPlan): Map<Change, Change> {
  const isGenerated = ({ ref, id }: Change): boolean => /^(ConfigMap|Secret)$/.test(ref.kind) && HASH_SUFFIX.test(id);
  const deleted = new Map(deletions.filter(isGenerated).map((object) => [object.id.replace(HASH_SUFFIX, ''), object]));
  const partners = new Map<Change, Change>();
  for (const created of objects.filter((object) => object.action === 'create' && isGenerated(object))) {
    const old = deleted.get(created.id.replace(HASH_SUFFIX, ''));
    if (old && !partners.has(old)) partners.set(created, old).set(old, created);
  }
  return partners;
}

function deletionNotes(object: Change, plan: ManifestPlan): Note[] {
  const message = describeLaterDeletions(deletionCausesOf(object, plan));
  return message ? [info('lifecycle', message)] : [];
}

function deletionsOf(plan: ManifestPlan): ManifestDocument['deletions'] {
  const deletions = [...plan.objects, ...plan.deletions]
    .map((object) => ({ ...object.ref, causes: deletionCausesOf(object, plan) }))
    .filter(({ causes }) => causes.length > 0);
  return deletions.length > 0 ? deletions : undefined;
}

/** What the plan says of objects that do not change. */
function notesOfUnchanged(objects: Change[], plan: ManifestPlan): Note[] {
  const notes = objects.flatMap((object) =>
    [...object.notes, ...deletionNotes(object, plan)].map((note) => ({
      ...note,
      message: `${describeRef(object.ref)}: ${note.message}`,
    })),
  );
  const [approximate, ...more] = notes.filter(({ topic }) => topic === 'approximate');
  const count = more.length > 0 ? ` The same goes for ${more.length} more objects that look unchanged.` : '';
  return [
    ...notes.filter(({ topic }) => topic !== 'approximate'),
    ...(approximate ? [{ ...approximate, message: approximate.message + count }] : []),
  ];
}

function chartOf({ content, history }: DesiredManifest): ManifestDocument['chart'] {
  const [name, version] = ['name', 'version'].map((field) => stringAt(content.chart?.metadata, field));
  const previousVersion = stringAt(history.previous?.chart?.metadata, 'version');
  return name && version ? { name, version, previousVersion } : undefined;
}

function summaryOf(manifests: ManifestDocument[]): Summary {
  const summary: Summary = { create: 0, update: 0, recreate: 0, delete: 0, unchanged: 0 };
  for (const { changes, unchanged } of manifests) {
    summary.unchanged += unchanged;
    for (const change of changes) if (!isSyncHook(change)) summary[change.action]++;
  }
  return summary;
}

function storedDocuments({ plan, stored, fingerprintsOf }: ManifestReview, redactor: Redactor): ChangeDocument[] {
  return stored.map((change) => {
    const { action, ref, notes } = change;
    const { diff } = viewOfChange(change, plan.desired, redactor);
    return { action, ...ref, diff, highlights: [], notes, ...fingerprintsOf(change) };
  });
}

function digestOf(
  targetId: string,
  reviews: ManifestReview[],
  redactor: Redactor,
): Pick<PlanDocument, 'digest' | 'images'> {
  const digest = planDigest(
    targetId,
    reviews.flatMap(({ digestFacts }) => digestFacts),
  );
  const rendered = reviews
    .map(({ plan }) => plan.desired)
    .filter(({ kind }) => kind === 'deploy' || kind === 'suspended');
  const images = givenImages(rendered.flatMap(({ content }) => content.objects)).map((image) => redactor.text(image));
  if (images.length === 0) return { digest };
  return { digest: reviews.some(({ setsImages }) => setsImages) ? digest + imagesDigest(images) : digest, images };
}

export async function describePlan(
  { target, store, runContext }: Pick<DesiredContext, 'target' | 'store' | 'runContext'>,
  plans: ManifestPlan[],
  ordering: Ordering,
  notes: Note[],
): Promise<DescribedPlan> {
  const { redactor } = runContext;
  const sharedForms = new SharedForms();
  // Fingerprints come first. A diff registers live secrets, which would change the redacted values in the facts.
  const reviews = plans.map((plan) => reviewManifest(target.id, plan, redactor, sharedForms));
  const shown = new Set<ObjectId>();

  const documentOf = (
    object: WriteChange | Deletion,
    partner: Change | undefined,
    { plan, fingerprintsOf }: ManifestReview,
  ): ChangeDocument => {
    const { ref, action, destructive, passive } = object;
    const predecessor = action === 'create' ? partner : undefined;
    const isRoutine = passive && object.notes.length === 0;
    const ownNotes = isRoutine ? [info('lifecycle', 'Runs with each deploy of its manifest.')] : object.notes;
    return {
      action,
      ...ref,
      ...viewOfChange(object, plan.desired, redactor, { predecessor }),
      ...(partner && { [predecessor ? 'renamedFrom' : 'renamedTo']: partner.ref.name }),
      destructive,
      notes: [...ownNotes, ...deletionNotes(object, plan)],
      ...fingerprintsOf(object),
    };
  };

  const describeManifest = async (review: ManifestReview): Promise<ManifestDocument> => {
    const { plan } = review;
    const { desired, status, deployType, objects, held } = plan;
    const [origin, previousOrigin] = [desired.content.origin, desired.history.previous?.origin];
    const partners = renamesOf(plan);
    // An object that several manifests change, such as a shared namespace, is shown only with the first.
    const unshown = changesOf(plan).filter(({ id }) => !shown.has(id));
    for (const { id } of unshown) shown.add(id);
    const changes = await mapInTurns([...unshown, ...review.commands], (object) =>
      documentOf(object, partners.get(object), review),
    );
    const unchanged = objects.filter((object) => !isChange(object));
    return {
      name: desired.manifest.name,
      type: desired.manifest.type,
      status,
      deployType,
      origin,
      previousOrigin: origin && previousOrigin !== origin ? previousOrigin : undefined,
      chart: chartOf(desired),
      changes,
      ...(review.stored.length > 0 && { stored: storedDocuments(review, redactor) }),
      deletions: deletionsOf(plan),
      unchanged: unchanged.length,
      held,
      ...(hasUpgradeNews(plan) && { upgradeNews: true }),
      notes: [
        ...plan.notes,
        ...releaseNotes(plan),
        ...(ordering.notes.get(plan) ?? []),
        ...notesOfUnchanged(unchanged, plan),
      ],
      ...review.whole,
    };
  };

  const manifests = await mapInTurns(reviews, describeManifest);
  const commitsIn = (byManifest: Record<string, string> = {}): string[] =>
    [...new Set(plans.flatMap(({ desired }) => byManifest[desired.manifest.name] ?? []))].sort();
  const retries = plans.some(({ status, desired }) => status === 'deploy' && lastRunIsUnfinished(desired.history));
  const document: PlanDocument = {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'plan',
    target,
    ...digestOf(target.id, reviews, redactor),
    factsVersion: FACTS_VERSION,
    hasChanges: retries || manifests.flatMap(changesToReview).length > 0,
    summary: summaryOf(manifests),
    deployedCommits: commitsIn(store.project.deployedCommits),
    unfinishedCommits: commitsIn(store.project.unfinishedCommits),
    manifests,
    notes,
    order: outlineOf(ordering.graph),
  };
  const explanations = new Map(reviews.flatMap((review) => [...review.explanations]));
  return { document, sharedForms, explain: (fingerprint) => explanations.get(fingerprint) };
}
