import { TazunaError } from '../../base/errors.ts';
import { jsonEqual } from '../../base/json.ts';
import { commitsInCluster } from '../../contract/documents.ts';
import type { PlanCheck } from './check.ts';

/** Refuses if the cluster is at other commits than the caller expects, because another run deployed meanwhile. */
export const superseded: PlanCheck = ({ document }, { previewNamespace }, { ifDeployed, supersession }) => {
  const ofPreview = supersession?.() ?? (ifDeployed && previewNamespace?.supersession());
  if (ofPreview !== undefined) return ofPreview.then((error) => ({ notes: [], refusal: error && { error } }));
  const commits = commitsInCluster(document);
  if (!ifDeployed || jsonEqual([...new Set(ifDeployed)].sort(), commits)) return { notes: [] };
  const message = `another run has deployed meanwhile (now at ${commits.join(', ') || 'no commit'}); nothing was changed`;
  return { notes: [], refusal: { error: new TazunaError('superseded', message, { remedy: 'Plan again.' }) } };
};
