// What must hold before the first write.

import { TazunaError } from '../../base/errors.ts';
import { jsonEqual } from '../../base/json.ts';
import { commitsInCluster, type UnreviewedChange } from '../../contract/documents.ts';
import { type ReviewDocument, uncoveredChanges } from '../../contract/review.ts';
import type { DescribedPlan } from '../../plan/review/plan-document.ts';
import type { ProjectRecord } from '../../state/records.ts';

export interface Gates {
  review?: ReviewDocument;
  digest?: string;
  /** The commits that the caller took to be deployed, wholly or in part, when it gathered the review. */
  ifDeployed?: string[];
  allowDestructive: boolean;
  /** Allows destructive changes. A review or digest given beside it still binds. */
  overrideReason?: string;
}

export interface Refusal {
  error: TazunaError;
  unreviewed: UnreviewedChange[];
}

function refusalBeyond(
  { document, explain }: DescribedPlan,
  fingerprints: string[],
  what: string,
): Refusal | undefined {
  const reviewed = new Set(fingerprints);
  const unreviewed = uncoveredChanges(document, reviewed).map(({ manifest, change }): UnreviewedChange => {
    const { action, apiVersion, kind, namespace, name, facts } = change;
    const missing = facts.filter((fact) => !reviewed.has(fact));
    const isWhollyNew = action === 'create' && missing.length === facts.length && facts.length > 1;
    return {
      manifest,
      action,
      apiVersion,
      kind,
      namespace,
      name,
      reasons: isWhollyNew ? ['creates it'] : missing.flatMap((fact) => explain(fact) ?? []),
    };
  });
  if (unreviewed.length === 0) return undefined;
  const count = unreviewed.length === 1 ? 'a change is' : `${unreviewed.length} changes are`;
  const remedy = `Review the plan as it is now, and apply that with its digest, ${document.digest}.`;
  return {
    unreviewed,
    error: new TazunaError('not-reviewed', `${count} not in ${what}; nothing was changed`, { remedy }),
  };
}

function reviewRefusal(
  plan: DescribedPlan,
  { review, digest }: Gates,
  { accepted }: ProjectRecord,
): Refusal | undefined {
  const { target } = plan.document;
  if (review && review.target.id !== target.id) {
    const message = 'the reviewed plan is for another cluster, environment or state namespace; nothing was changed';
    return {
      unreviewed: [],
      error: new TazunaError('not-reviewed', message, { remedy: `Plan again with context ${target.context}.` }),
    };
  }
  const beyondReview = review && refusalBeyond(plan, review.fingerprints, 'the reviewed plan');
  if (beyondReview || digest === undefined || digest === plan.document.digest) return beyondReview;
  // What is left of a half-finished apply has another digest, but no fact that the accepted plan lacked.
  return refusalBeyond(
    plan,
    accepted?.digest === digest ? accepted.fingerprints : [],
    `the plan with digest ${digest}`,
  );
}

/** Helm's `keep` stops only a prune. It stops neither a recreate nor a hook's delete policy. */
function adviceOnKeeping(changes: { action: string }[]): string {
  const advice = changes.map(({ action }) =>
    action === 'delete'
      ? 'To keep an object that is pruned, annotate it with helm.sh/resource-policy: keep.'
      : 'To keep an object that a delete policy removes, annotate it with werf.io/resource-policy: skip-recreate,skip-delete.',
  );
  return [...new Set(advice)].join(' ');
}

export function refusalOf(plan: DescribedPlan, gates: Gates, project: ProjectRecord): Refusal | undefined {
  const { manifests } = plan.document;
  const commits = commitsInCluster(plan.document);
  if (gates.ifDeployed && !jsonEqual([...new Set(gates.ifDeployed)].sort(), commits)) {
    const message = `another run has deployed meanwhile (now at ${commits.join(', ') || 'no commit'}); nothing was changed`;
    return { unreviewed: [], error: new TazunaError('superseded', message, { remedy: 'Plan again.' }) };
  }
  const unreviewed = reviewRefusal(plan, gates, project);
  const lossy = manifests.flatMap(({ changes }) => changes.filter(({ destructive }) => destructive));
  const losses = lossy.flatMap(({ destructive }) => destructive ?? []);
  if (unreviewed || gates.allowDestructive || gates.overrideReason || losses.length === 0) return unreviewed;
  const error = new TazunaError('destructive', 'the plan is destructive; nothing was changed', {
    problems: losses.map((message) => ({ severity: 'error', message })),
    remedy: `If that is intended, add --allow-destructive. ${adviceOnKeeping(lossy)}`,
  });
  return { error, unreviewed: [] };
}
