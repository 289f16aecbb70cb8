// Markdown views of what is in the cluster.
import type { DriftDocument, StatusDocument } from '../../model/documents.ts';
import { isCrd } from '../../model/object.ts';
import { listOf, plural } from '../wording.ts';
import { type DiffEntry, diffsBlock } from './diffs.ts';
import { type Block, fitMarkdown, listBlock, type MarkdownOptions, titledList } from './fit.ts';
import { tableRow } from './markup.ts';
import { nameCode, nameText, noteMarkdown, refMarkdown, sentence, targetMarkdown } from './phrases.ts';

function tableBlock<T>(titles: string[], items: T[], cells: (item: T) => string[]): Block {
  return listBlock(items, {
    line: (item) => tableRow(cells(item)),
    frame: (rows) => `${tableRow(titles)}\n|${'---|'.repeat(titles.length)}\n${rows}`,
    more: (count) => tableRow(titles.map((_, column) => (column === 0 ? `and ${count} more` : ''))),
  });
}

export function statusMarkdown({ target, manifests }: StatusDocument, options: MarkdownOptions): string {
  const objects = manifests.flatMap(({ name, objects }) => objects.map((object) => ({ ...object, manifest: name })));
  const ready = objects.filter(({ status }) => status === 'Ready');
  const others = objects.filter(({ status }) => status !== 'Ready');
  const undeployed = manifests.filter(({ revision, objects }) => revision === undefined && objects.length === 0);
  const table = tableBlock(['Manifest', 'Object', 'Status', 'Detail'], others, (object) => [
    nameText(object.manifest),
    refMarkdown(object),
    object.status,
    sentence(object.detail ?? ''),
  ]);
  const readyLine = (object: (typeof ready)[number]): string => `${nameText(object.manifest)}: ${refMarkdown(object)}`;
  return fitMarkdown(
    [
      `### Tazuna status of ${targetMarkdown(target)}\n**${ready.length} of ${plural(objects.length, 'object')} ready**`,
    ],
    [
      { block: table, rank: 1 },
      { block: titledList('Never deployed', undeployed, ({ name }) => nameText(name)), rank: 2, share: 0.1 },
      { block: titledList('Ready', ready, readyLine, true), rank: 3 },
    ],
    options,
  );
}

export function driftMarkdown({ target, manifests }: DriftDocument, options: MarkdownOptions): string {
  const objects = manifests.flatMap(({ name, objects }) => objects.map((object) => ({ ...object, manifest: name })));
  const modified = objects.filter(({ drift }) => drift === 'modified');
  const missing = objects.filter(({ drift }) => drift === 'missing');
  const counts = Object.entries({ modified, missing })
    .flatMap(([word, { length }]) => (length > 0 ? [`${length} ${word}`] : []))
    .join(', ');
  const verdict = counts
    ? `**${counts}** since the last apply. Diffs go from what was applied to what is live.`
    : `**No drift** in ${plural(manifests.length, 'manifest')}`;
  const table = tableBlock(['Manifest', 'Object', 'Drift', 'Changed by'], [...missing, ...modified], (object) => [
    nameText(object.manifest),
    refMarkdown(object),
    object.drift,
    listOf(object.managers.map(nameCode), 3),
  ]);
  const diffs = modified.map((object): DiffEntry => {
    const { manifest, drift, diff } = object;
    return { manifest, object, remark: drift, diff, notes: [], risk: isCrd(object) ? 'schema' : 'edit' };
  });
  const notes = manifests.flatMap(({ name, notes }) => notes.map((note) => `${nameText(name)}: ${noteMarkdown(note)}`));
  return fitMarkdown(
    [`### Tazuna drift in ${targetMarkdown(target)}\n${verdict}`],
    [
      { block: table, rank: 1 },
      { block: titledList('Notes', notes, String), rank: 2, share: 0.15 },
      { block: diffsBlock(diffs), rank: 3, share: 0.3 },
    ],
    options,
  );
}
