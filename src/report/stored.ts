import type { PlanDocument } from '../contract/documents.ts';
import { plural } from './wording.ts';

/** Counts the changes to objects that the plan only stores, such as rollback hooks. Empty when there is none. */
export function storedCount({ manifests }: PlanDocument): string {
  const { length } = manifests.flatMap(({ stored = [] }) => stored);
  return length > 0 ? `${plural(length, 'change')} stored for later` : '';
}
