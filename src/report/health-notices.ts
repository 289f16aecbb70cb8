import type { HealthNotice, ResultDocument } from '../contract/documents.ts';

/** The objects that did not fail a run and yet need attention, under their titles. No list is empty. */
export function healthNoticesOf({
  paused = [],
  unhealthy = [],
}: ResultDocument): { title: string; notices: HealthNotice[] }[] {
  return [
    { title: 'Paused, waiting for a person', notices: paused },
    { title: 'Unchanged, but not healthy', notices: unhealthy },
  ].filter(({ notices }) => notices.length > 0);
}
