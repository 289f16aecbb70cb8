// Gives each change of a manifest the fingerprints that a review must have to cover it.

import { groupBy } from '../../base/group-by.ts';
import { jsonEqual } from '../../base/json.ts';
import type { Fingerprints } from '../../contract/documents.ts';
import { type FieldPath, formatPath, listLeaves, valueAt } from '../../objects/field-path.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';
import type { Change, Deletion, WriteChange } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { commandsOf } from '../release-plan.ts';
import { factsAgainstAttempt } from './attempt-facts.ts';
import { publicFacts } from './change-view.ts';
import { type Baseline, baselineOf, IMAGES, type ObjectFacts, underlyingFacts } from './derived-facts.ts';
import { describeFact, factFingerprint, outlineOf, setFingerprint } from './fingerprints.ts';
import { pathWithoutHashes, withoutHash, withoutHashes } from './generated-objects.ts';
import { reviewedForm } from './revision-facts.ts';
import type { SharedForms } from './shared-forms.ts';
import { storedChangesOf } from './stored-changes.ts';

export interface ManifestReview {
  plan: ManifestPlan;
  stored: (WriteChange | Deletion)[];
  /** The changes that stand for sync hooks. */
  commands: WriteChange[];
  fingerprintsOf(change: Change): Fingerprints;
  whole: Pick<Fingerprints, 'fingerprint' | 'version1'>;
  /** What the plan's digest is made of. It has derived values as they are, because a digest names one exact plan. */
  digestFacts: string[];
  /** Whether a fact says that an image gets a new tag. */
  setsImages: boolean;
  /** Says in words what each fact's fingerprint stands for. */
  explanations: Map<string, string>;
}

/** The fingerprints of one change's facts. */
interface Reviewed {
  facts: string[];
  /** Those of version 1: how the source differs from the last successful revision, with derived values as they are. */
  literal: string[];
  /** Those that have no counterpart in `literal`: what is stored for later, and what undoes a failed run. */
  further: string[];
  outlines: string[];
}

function objectFactsOf(change: Change): ObjectFacts {
  const { id, ref, source, previous, live, facts, reviewId = id } = change;
  return { id, ref, source, previous, live, facts, reviewId };
}

/** The outermost list item on `path` that `previous` lacks, such as a new container. */
function newItemOn(path: FieldPath, previous: KubeObject): string | undefined {
  const isNew = (step: FieldPath[number], index: number): boolean =>
    typeof step !== 'string' && valueAt(previous, path.slice(0, index + 1)) === undefined;
  const index = path.findIndex(isNew);
  return index < 0 ? undefined : formatPath(path.slice(0, index + 1));
}

/** The subject of an outline is its object's id, then `detail`, then `facts`. */
interface Outline {
  id: string;
  detail: string[];
  facts?: string[];
  parts: string[];
}

function itemOutlines(id: string, { facts }: Change, previous: KubeObject, baseline: Baseline): Outline[] {
  const added = facts
    .filter(({ kind }) => kind === 'sets')
    .map(({ path }) => pathWithoutHashes(path, baseline.namesAfter));
  const before = added.length > 0 ? withoutHashes(previous, baseline.namesBefore) : previous;
  return [...groupBy(added, (path) => newItemOn(path, before))].flatMap(([item, paths]) =>
    item ? { id, detail: [item], parts: paths.map(formatPath) } : [],
  );
}

/**
 * A new object or list item must keep every field that its reviews showed. A generated object must also keep its hash
 * while its facts and its earlier version are the same, because the facts leave out secret values and the hash does not.
 */
function outlinesOf(change: Change, facts: string[], baseline: Baseline): Outline[] {
  const { id, source, previous, reviewId = id } = change;
  const rendered = baseline.rendered.get(source);
  if (!rendered || facts.length === 0) return [];
  const { before, after } = baseline.generated.get(withoutHash(reviewId)) ?? {};
  const subject = after ? withoutHash(reviewId) : reviewId;
  if (previous) return itemOutlines(subject, change, previous, baseline);
  const leaves = listLeaves(reviewedForm(rendered));
  const paths = leaves.map(({ path }) => formatPath(pathWithoutHashes(path, baseline.namesAfter)));
  const version = { id: subject, detail: [before?.metadata.name ?? ''], facts };
  return [
    ...(before ? [] : [{ id: subject, detail: [], parts: paths }]),
    ...(after ? [{ ...version, parts: [after.metadata.name] }] : []),
  ];
}

/** Adds each fingerprint to `shared`. */
export function reviewManifest(
  targetId: string,
  plan: ManifestPlan,
  redactor: Redactor,
  shared: SharedForms,
): ManifestReview {
  const { desired, objects, deletions } = plan;
  const stored = storedChangesOf(plan);
  const commands = commandsOf(plan).map(({ change }) => change);
  const changes = [...objects, ...deletions, ...stored, ...commands];
  const baseline = baselineOf(desired, desired.history.previous, changes);
  const attempts = desired.history.attempts.map((attempt) => ({
    attempt,
    from: baselineOf(desired, attempt, changes),
  }));
  const explanations = new Map<string, string>();
  let setsImages = false;

  const hash = (all: ObjectFacts[]): string[] => {
    setsImages ||= all.some(({ reviewId }) => reviewId === IMAGES);
    const fingerprints = all.flatMap((object) =>
      publicFacts(object, desired, redactor).map((fact) => {
        const fingerprint = factFingerprint(targetId, object.reviewId, fact);
        shared.addFact(fingerprint, object.reviewId, fact);
        explanations.set(
          fingerprint,
          object.reviewId === IMAGES ? `sets the image ${fact.path[0]}` : describeFact(fact),
        );
        return fingerprint;
      }),
    );
    return [...new Set(fingerprints)];
  };
  // A secret's facts have no value, so the failed run's own review would cover taking that secret back.
  const hiddenReturns = (object: ObjectFacts, underlying: string[]): ObjectFacts[] => {
    const facts = publicFacts(object, desired, redactor)
      .filter((fact) => fact.kind === 'sets' && fact.value === undefined)
      .filter((fact) => !underlying.includes(factFingerprint(targetId, object.reviewId, fact)));
    return object.reviewId === IMAGES
      ? []
      : [{ ...object, facts: facts.map(({ path }) => ({ kind: 'reverts', path })) }];
  };
  const hashOutline = ({ id, detail, facts, parts }: Outline): string => {
    const outline = outlineOf([targetId, id, ...detail, ...(facts ? [facts.toSorted()] : [])], parts);
    shared.addOutline(outline, id, detail, facts);
    return outline;
  };
  const review = (change: Change): Reviewed => {
    const own = objectFactsOf(change);
    if (desired.kind !== 'deploy') return { facts: hash([own]), literal: hash([own]), further: [], outlines: [] };
    const underlying = hash(underlyingFacts(own, baseline));
    const outlines = outlinesOf(change, underlying, baseline).map(hashOutline);
    if (stored.some((each) => each === change))
      return { facts: underlying, literal: [], further: underlying, outlines };
    const undone = attempts.flatMap(({ attempt, from }) =>
      underlyingFacts({ ...own, ...factsAgainstAttempt(change, attempt, desired) }, from),
    );
    const returns = undone.flatMap((object) => hiddenReturns(object, underlying));
    const further = hash([...undone, ...returns]).filter((fact) => !underlying.includes(fact));
    return { facts: [...underlying, ...further], literal: hash([own]), further, outlines };
  };
  const reviews = new Map(changes.map((change) => [change, review(change)]));
  const all = [...reviews.values()];

  const fingerprintsIn = (some: Reviewed[]): Fingerprints => {
    const [facts, literal] = [some.flatMap((each) => each.facts), some.flatMap((each) => each.literal)];
    const outlines = some.flatMap((each) => each.outlines);
    const version1 = { facts: literal, fingerprint: setFingerprint(targetId, literal) };
    return {
      facts,
      fingerprint: setFingerprint(targetId, facts),
      ...(outlines.length > 0 && { outlines }),
      ...(!jsonEqual(facts.toSorted(), literal.toSorted()) && { version1 }),
    };
  };
  const fingerprintsOf = (change: Change): Fingerprints => {
    const fingerprints = fingerprintsIn([reviews.get(change) ?? review(change)]);
    if (fingerprints.facts.length > 0) shared.addChange(fingerprints.fingerprint, change.id, fingerprints.facts);
    return fingerprints;
  };
  const { fingerprint, version1 } = fingerprintsIn(all);
  return {
    plan,
    stored,
    commands,
    fingerprintsOf,
    whole: { fingerprint, ...(version1 && { version1: { fingerprint: version1.fingerprint } }) },
    digestFacts: all.flatMap(({ literal, further }) => [...literal, ...further]),
    setsImages,
    explanations,
  };
}
