// Whether a pull request should have a preview. Judged by what GitHub says now, since events come late or never.
import type { PreviewEntry, PreviewsDocument } from '../../contract/previews.ts';
import type { PullRequest } from '../github/pull-requests.ts';

type Facts = Pick<PullRequest, 'open' | 'labels'>;

export interface Due {
  entry: PreviewEntry;
  /** Continues "because". */
  reason: string;
}

/** Continues "because". Undefined if the pull request should have a preview. */
export function whyUnwanted({ open, labels }: Facts, label: string | undefined): string | undefined {
  if (!open) return 'the pull request is closed';
  const hasLabel = label === undefined || labels.some((each) => each.toLowerCase() === label.toLowerCase());
  return hasLabel ? undefined : `the pull request lacks the label "${label}"`;
}

/** Whether a removal left the preview in place, because a deploy began after it was listed. */
export function wasKept({ entry }: Due): boolean {
  return entry.error?.code === 'superseded';
}

/** The file's label, or the recorded one if the file cannot be read. */
export function labelOf({ configured, previews }: PreviewsDocument): string | undefined {
  return (configured ?? previews.find(({ stray }) => !stray))?.label;
}

/** Of one pull request's previews, those that its event removes. */
export function dueOnEvent(listing: PreviewsDocument, pull: Facts): Due[] {
  return listing.previews.flatMap((entry) => {
    const reason = whyUnwanted(pull, entry.stray ? entry.label : labelOf(listing));
    return reason ? { entry, reason } : [];
  });
}

/** The previews that the pull request got before it changed `metadata.name`. */
export function dueOnDeploy({ configured, previews }: PreviewsDocument): Due[] {
  return previews
    .filter(({ stray, namespace }) => configured && !stray && namespace !== configured.namespace)
    .map((entry) => ({ entry, reason: 'the project has a new name' }));
}

/** `pull` is absent if the repository has none of that number. A removal that has begun is seen through. */
export function dueOnSweep(entry: PreviewEntry, pull: Facts | undefined): Due | undefined {
  const reason =
    (pull && whyUnwanted(pull, entry.label)) ??
    (entry.expired ? 'it has outlived its ttl' : undefined) ??
    (entry.status === 'terminating' ? 'its namespace was deleted' : undefined);
  return reason === undefined ? undefined : { entry, reason };
}
