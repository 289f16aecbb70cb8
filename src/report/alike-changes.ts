// Groups identical metadata changes. A new chart version relabels every object, which would hide the other diffs.

import { groupBy } from '../base/group-by.ts';
import type { ChangeDocument } from '../contract/documents.ts';

interface AlikeChanges {
  change: ChangeDocument;
  /** The further changes that `change` stands for. */
  others: ChangeDocument[];
}

const SMALLEST_GROUP = 3;
const HUNK_RANGES = /^@@ [-+\d, ]+ @@ ?/;

/** A key that is equal for changes that edit the same metadata lines and have the same notes. */
function likenessOf({ action, diff, notes, highlights }: ChangeDocument): string | undefined {
  const lines = diff.split('\n').filter((line) => /^[-+@]/.test(line));
  const hunks = lines.filter((line) => line.startsWith('@'));
  const inMetadata = hunks.every((header) => /^metadata\b/.test(header.replace(HUNK_RANGES, '')));
  if (hunks.length === 0 || !inMetadata || highlights.length > 0 || action === 'recreate') return undefined;
  return JSON.stringify([action, notes, lines.map((line) => line.replace(HUNK_RANGES, ''))]);
}

/** The changes in their order, and after them one entry for each group of alike ones. */
export function groupAlike(changes: ChangeDocument[]): AlikeChanges[] {
  const groups = [...groupBy(changes, likenessOf)]
    .filter(([likeness, alike]) => likeness !== undefined && alike.length >= SMALLEST_GROUP)
    .map(([, [change, ...others]]) => ({ change, others }));
  const grouped = new Set(groups.flatMap(({ change, others }) => [change, ...others]));
  return [...changes.filter((change) => !grouped.has(change)).map((change) => ({ change, others: [] })), ...groups];
}
