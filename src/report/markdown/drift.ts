import { enumerate } from '../../base/enumerate.ts';
import type { ErrorReport } from '../../base/errors.ts';
import type { DriftDocument } from '../../contract/documents.ts';
import { isCrd } from '../../objects/object.ts';
import { countsText, plural } from '../wording.ts';
import { type DiffEntry, diffsBlock } from './diffs.ts';
import { fitMarkdown, inOrder, type MarkdownOptions, type Part, stack, tableBlock, titledList, whole } from './fit.ts';
import { nameCode, nameText, noteMarkdown, refMarkdown, sentence, targetMarkdown } from './phrases.ts';

function describeDrift({ manifests }: DriftDocument): { counts: string; summary: string; parts: Part[] } {
  const objects = manifests.flatMap(({ name, objects }) => objects.map((object) => ({ ...object, manifest: name })));
  const modified = objects.filter(({ drift }) => drift === 'modified');
  const missing = objects.filter(({ drift }) => drift === 'missing');
  const counts = countsText(Object.entries({ modified, missing }).map(([word, { length }]) => [length, word]));
  const summary = counts
    ? `**${counts}** since the last apply. Diffs go from what was applied to what is live.`
    : `**No drift** in ${plural(manifests.length, 'manifest')}`;
  const table = tableBlock(['Manifest', 'Object', 'Drift', 'Changed by'], [...missing, ...modified], (object) => [
    nameText(object.manifest),
    refMarkdown(object),
    object.drift,
    enumerate(object.managers.map(nameCode), 3),
  ]);
  const diffs = modified.map((object): DiffEntry => {
    const { manifest, drift, diff } = object;
    return { manifest, object, remark: drift, diff, notes: [], risk: isCrd(object) ? 'schema' : 'edit' };
  });
  const notes = manifests.flatMap(({ name, notes }) => notes.map((note) => `${nameText(name)}: ${noteMarkdown(note)}`));
  const parts = [
    { block: table, rank: 1 },
    { block: titledList('Notes', notes, String), rank: 2, share: 0.15 },
    { block: diffsBlock(diffs), rank: 3, share: 0.3 },
  ];
  return { counts, summary, parts };
}

export function driftMarkdown(document: DriftDocument, options: MarkdownOptions): string {
  const { summary, parts } = describeDrift(document);
  return fitMarkdown(`### Tazuna drift in ${targetMarkdown(document.target)}\n${summary}`, parts, options);
}

/** A target of a fleet. It has `error` if it could not be checked. */
export interface DriftRow {
  name: string;
  drift?: DriftDocument;
  error?: ErrorReport;
}

/** A target without drift adds only to a count, unless it has a note, such as that it was never deployed. */
export function fleetDriftMarkdown(rows: DriftRow[], options: MarkdownOptions): string {
  const count = (counts: (row: DriftRow) => unknown): number => rows.filter(counts).length;
  const counts = countsText([
    [count(({ drift }) => drift?.hasDrift), 'drifted'],
    [count(({ drift }) => !drift), 'not checked'],
    [count(({ drift }) => drift && !drift.hasDrift), 'without drift'],
  ]);
  const listed = rows.filter(({ drift }) => drift?.hasDrift !== false);
  const table = tableBlock(['Target', 'Drift'], listed, ({ name, drift, error }) => [
    nameText(name),
    drift ? describeDrift(drift).counts : `**Not checked:** ${sentence(error?.message ?? '')}`,
  ]);
  const sections = rows.flatMap(({ name, drift }) => {
    if (!drift?.hasDrift && !drift?.manifests.some(({ notes }) => notes.length > 0)) return [];
    const { summary, parts } = describeDrift(drift);
    return inOrder(whole(`#### ${nameText(name)}\n${summary}`), stack(parts));
  });
  return fitMarkdown(
    `### Tazuna drift in ${plural(rows.length, 'target')}\n**${counts}**`,
    [
      { block: table, rank: 1, share: 0.4 },
      { block: stack(sections.map((block, rank) => ({ block, rank, share: 1 / sections.length }))), rank: 2 },
    ],
    options,
  );
}
