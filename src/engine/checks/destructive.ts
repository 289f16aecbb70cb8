import { TazunaError } from '../../base/errors.ts';
import type { PlanCheck } from './check.ts';

// Helm's `keep` stops only a prune, so a recreate or a hook's delete policy needs other advice.
const KEEP_PRUNED = 'To keep an object that is pruned, annotate it with helm.sh/resource-policy: keep.';
const KEEP_OTHER =
  'To keep an object that a delete policy removes, annotate it with werf.io/resource-policy: skip-recreate,skip-delete.';

/** Refuses a plan that loses data, unless the caller allows that. A preview's data is not worth keeping. */
export const destructive: PlanCheck = ({ document }, { previewNamespace }, { allowDestructive, overrideReason }) => {
  const losses = document.manifests.flatMap(({ changes }) => changes).filter((change) => change.destructive);
  if (allowDestructive || overrideReason || previewNamespace || losses.length === 0) return { notes: [] };
  const advice = new Set(losses.map(({ action }) => (action === 'delete' ? KEEP_PRUNED : KEEP_OTHER)));
  const error = new TazunaError('destructive', 'the plan is destructive; nothing was changed', {
    problems: losses.map((change) => ({ severity: 'error', message: change.destructive ?? '' })),
    remedy: `If that is intended, add --allow-destructive. ${[...advice].join(' ')}`,
  });
  return { notes: [], refusal: { error } };
};
