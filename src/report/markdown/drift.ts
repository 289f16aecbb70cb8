import { enumerate } from '../../base/enumerate.ts';
import type { DriftDocument } from '../../contract/documents.ts';
import { isCrd } from '../../objects/object.ts';
import { countsText, plural } from '../wording.ts';
import { type DiffEntry, diffsBlock } from './diffs.ts';
import { fitMarkdown, type MarkdownOptions, tableBlock, titledList } from './fit.ts';
import { nameCode, nameText, noteMarkdown, refMarkdown, targetMarkdown } from './phrases.ts';

export function driftMarkdown({ target, manifests }: DriftDocument, options: MarkdownOptions): string {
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
  return fitMarkdown(
    `### Tazuna drift in ${targetMarkdown(target)}\n${summary}`,
    [
      { block: table, rank: 1 },
      { block: titledList('Notes', notes, String), rank: 2, share: 0.15 },
      { block: diffsBlock(diffs), rank: 3, share: 0.3 },
    ],
    options,
  );
}
