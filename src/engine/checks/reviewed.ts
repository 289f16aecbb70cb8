import { TazunaError } from '../../base/errors.ts';
import type { UnreviewedChange } from '../../contract/documents.ts';
import {
  DIGEST_LENGTH,
  HAS_VERSION_1,
  imagesDigest,
  type ReviewDocument,
  uncoveredChanges,
} from '../../contract/review.ts';
import type { ProjectRecord } from '../../state/records.ts';
import type { Plan } from '../planning.ts';
import type { PlanCheck, Refusal } from './check.ts';

const NOT_WHOLE = 'lacks a reviewed field, or has another secret value';

/** Refuses the changes that `fingerprints` do not cover. `source` says in the message where those came from. */
function refuseUncovered({ document, explain }: Plan, fingerprints: string[], source: string): Refusal | undefined {
  const covered = new Set(fingerprints);
  const unreviewed = uncoveredChanges(document, covered).map(({ manifest, change }): UnreviewedChange => {
    const { action, apiVersion, kind, namespace, name, facts } = change;
    const missing = facts.filter((fact) => !covered.has(fact));
    const isWhollyNew = action === 'create' && missing.length === facts.length && facts.length > 1;
    const explained = missing.length > 0 ? missing.flatMap((fact) => explain(fact) ?? []) : [NOT_WHOLE];
    const reasons = isWhollyNew ? ['creates it'] : explained;
    return { manifest, action, apiVersion, kind, namespace, name, reasons };
  });
  if (unreviewed.length === 0) return undefined;
  const count = unreviewed.length === 1 ? 'a change is' : `${unreviewed.length} changes are`;
  const message = `${count} not in ${source}; nothing was changed`;
  const remedy = `Review the plan as it is now, and apply that with its digest, ${document.digest}.`;
  return { unreviewed, error: new TazunaError('not-reviewed', message, { remedy }) };
}

function checkReview(plan: Plan, review: ReviewDocument): Refusal | undefined {
  const { target } = plan.document;
  if (review.target.id === target.id) return refuseUncovered(plan, review.fingerprints, 'the reviewed plan');
  const message = 'the reviewed plan is for another cluster, environment or state namespace; nothing was changed';
  return { error: new TazunaError('not-reviewed', message, { remedy: `Plan again with context ${target.context}.` }) };
}

function refuseImages(digest: string, images: string[] = []): Refusal {
  const given = images.length > 0 ? `other images: ${images.join(', ')}` : 'none';
  const message = `the plan with digest ${digest} sets images, and this run was given ${given}; nothing was changed`;
  const remedy = "Give the images that the plan was made with, by --image or the action's input images.";
  return { error: new TazunaError('not-reviewed', message, { remedy }) };
}

function checkDigest(plan: Plan, digest: string | undefined, { accepted }: ProjectRecord): Refusal | undefined {
  if (digest === undefined) return undefined;
  const { digest: actual, images } = plan.document;
  const [ofFacts, ofImages] = [digest.slice(0, DIGEST_LENGTH), digest.slice(DIGEST_LENGTH)];
  if (ofImages && ofImages !== imagesDigest(images)) return refuseImages(digest, images);
  if (ofFacts === actual.slice(0, DIGEST_LENGTH)) return undefined;
  // The rest of a half-finished apply has another digest. It passes if the plan that was accepted then covers it.
  const version = accepted?.factsVersion ? [] : [HAS_VERSION_1];
  const fingerprints = accepted?.digest === digest ? [...accepted.fingerprints, ...version] : [];
  return refuseUncovered(plan, fingerprints, `the plan with digest ${digest}`);
}

/** Refuses a change that is missing from the reviewed plan (`--plan`) or from the plan that `--plan-digest` names. */
export const reviewed: PlanCheck = (plan, { store }, { review, digest }) => ({
  notes: [],
  refusal: (review && checkReview(plan, review)) ?? checkDigest(plan, digest, store.project),
});
