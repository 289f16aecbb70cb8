// The table keeps Tazuna's columns, which scripts may read.
import type { DriftDocument } from '../../contract/documents.ts';
import { qualifiedName } from '../../objects/object.ts';
import { formatColumns } from './columns.ts';
import { diffLines, joinParagraphs, manifestLine, noteLines, type Paint, paintFor, type TextOptions } from './style.ts';

function driftLines({ name, objects, notes }: DriftDocument['manifests'][number], paint: Paint): string[] {
  if (objects.length === 0 && notes.length === 0) return [];
  const rows = objects.map((object) => [
    object.drift === 'missing' ? 'live-missing' : 'live-drifted',
    `${object.apiVersion.includes('/') ? '' : '/'}${object.apiVersion}/${object.kind}/${qualifiedName(object)}`,
    object.managers.join(', '),
  ]);
  const titles = ['STATUS', 'RESOURCE', 'CHANGED BY'];
  const [header, ...lines] = formatColumns([titles, ...rows], { widths: [14, 60], gap: 1 });
  return [
    manifestLine(name, paint),
    ...noteLines(notes, 2, paint),
    ...(objects.length > 0 ? [`  ${header}`] : []),
    ...objects.flatMap(({ drift, diff }, index) => [
      `  ${lines[index]}`,
      ...(drift === 'modified' ? diffLines(diff, paint) : []),
    ]),
  ];
}

export function driftText({ manifests, hasDrift }: DriftDocument, options: TextOptions): string {
  const paint = paintFor(options);
  return joinParagraphs([
    ...manifests.map((manifest) => driftLines(manifest, paint)),
    hasDrift ? [] : ['No drift detected.'],
  ]);
}
