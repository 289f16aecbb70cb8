// What `tazuna previews` and `tazuna destroy --preview` print.
import type { ErrorReport } from '../base/errors.ts';

export interface PreviewEntry {
  /** Such as `pr-12`. */
  name: string;
  namespace: string;
  project: string;
  /** Its root file is not in this checkout, and it has another project's name. */
  stray: boolean;
  status: 'active' | 'terminating' | 'removed';
  /** The label that its pull request needed when it was deployed. */
  label?: string;
  url?: string;
  /** Of the last deploy that began. */
  commit?: string;
  deployedAt?: string;
  /** Whether it has outlived its `ttl`. */
  expired: boolean;
  /** Why its uninstall hooks did not finish. It was removed all the same. */
  hookFailure?: string;
  /** Why it could not be removed. The code is `superseded` if a deploy began meanwhile. */
  error?: ErrorReport;
}

/** The operand of `previews remove` that removes a preview only if no deploy has begun since it was listed. */
export function asListed({ namespace, deployedAt = 'never' }: Pick<PreviewEntry, 'namespace' | 'deployedAt'>): string {
  return `${namespace}@${deployedAt}`;
}

export interface PreviewsDocument {
  formatVersion: 1;
  kind: 'previews';
  environment: string;
  context: string;
  /** What the file says of the preview that `--preview` names. Absent without that flag, or with `fileFault`. */
  configured?: { namespace: string; label?: string; url?: string };
  /** Why the file could not say what the environment's previews are. */
  fileFault?: string;
  previews: PreviewEntry[];
}
