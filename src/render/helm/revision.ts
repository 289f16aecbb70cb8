// `helm template` always renders revision 1, and has no flag for another.
import type { ChartFiles } from './chart.ts';

/**
 * Adds a template that sets `.Release.Revision`. A chart and its subcharts share one `.Release`, and Helm runs the
 * template with the deepest path first, so every other template sees the new value.
 */
export function withRevision(files: ChartFiles, revision: number): ChartFiles {
  const depth = [...files.keys()].reduce((deepest, path) => Math.max(deepest, path.split('/').length), 0);
  const template = `{{ $_ := set .Release "Revision" ${revision} }}`;
  return new Map(files).set(`templates/${'tazuna/'.repeat(depth)}revision.yaml`, Buffer.from(template));
}
