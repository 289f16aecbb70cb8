import type { StatusDocument } from '../../contract/documents.ts';
import { plural } from '../wording.ts';
import { fitMarkdown, type MarkdownOptions, tableBlock, titledList } from './fit.ts';
import { nameText, refMarkdown, sentence, targetMarkdown } from './phrases.ts';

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
    `### Tazuna status of ${targetMarkdown(target)}\n**${ready.length} of ${plural(objects.length, 'object')} ready**`,
    [
      { block: table, rank: 1 },
      { block: titledList('Never deployed', undeployed, ({ name }) => nameText(name)), rank: 2, share: 0.1 },
      { block: titledList('Ready', ready, readyLine, true), rank: 3 },
    ],
    options,
  );
}
