// The table keeps Tazuna's columns, which scripts may read.

import { oneLine } from '../../base/printable.ts';
import type { StatusDocument } from '../../contract/documents.ts';
import { qualifiedName } from '../../objects/object.ts';
import { formatColumns } from './columns.ts';
import { joinParagraphs, manifestLine, type Paint, paintFor, type TextOptions } from './style.ts';

function statusLines({ name, revision, objects }: StatusDocument['manifests'][number], paint: Paint): string[] {
  if (objects.length === 0) return [manifestLine(name, paint), revision === undefined ? '  (no state)' : '  (empty)'];
  const rows = objects.map((object) => [object.status, object.kind, qualifiedName(object)]);
  const titles = ['STATUS', 'KIND', 'NAMESPACE/NAME'];
  const [header, ...lines] = formatColumns([titles, ...rows], { widths: [9, 20], gap: 1 });
  const styles = { Ready: paint.green, NotReady: paint.yellow, Missing: paint.red, Error: paint.red };
  return [
    manifestLine(name, paint),
    `  ${header}`,
    ...objects.map(({ status, detail }, index) => {
      const remark = detail ? paint.dim(` (${oneLine(detail)})`) : '';
      return `  ${styles[status](status)}${lines[index]?.slice(status.length)}${remark}`;
    }),
  ];
}

export function statusText({ manifests }: StatusDocument, options: TextOptions): string {
  const paint = paintFor(options);
  return joinParagraphs(manifests.map((manifest) => statusLines(manifest, paint))) || 'No manifests.\n';
}
