// Measures a chart's output inside Helm, in a run that ends before Helm parses or prints any of it.
import { groupBy } from '../../base/group-by.ts';
import { OUTPUT_LIMIT, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import { type ChartFiles, isTemplatePath, loadChart } from './chart.ts';
import { packChart } from './chart-archive.ts';
import { firstTemplatesFolder, packagedFiles, withArchive } from './packed-chart.ts';
import { chartLocation, type HelmContext, runHelm } from './run-helm.ts';

const TOO_LARGE = 'tazuna: output past the limit';
const CHART_OF = /^(?:charts\/[^/]+\/)*/;
const NOT_PRINTED = /\/_[^/]*$|NOTES\.txt$/;

/** Adds the length of each of a chart's templates to a sum in `.Release`, which all charts share. */
function measuringTemplate(names: string[]): string {
  const measure = (name: string): string => `
    {{ $text := include (print $.Template.BasePath ${JSON.stringify(name)}) $ }}
    {{ $_ := set $.Release "OutputSize" (add (default 0 $.Release.OutputSize) (len $text)) }}
    {{ if gt $.Release.OutputSize ${OUTPUT_LIMIT} }}{{ fail "${TOO_LARGE}" }}{{ end }}`;
  return names.map(measure).join('');
}

/** Each chart measures its own templates, so a disabled subchart counts nothing and one with two aliases counts twice. */
function withMeasurement(files: ChartFiles): ChartFiles {
  const folder = firstTemplatesFolder(files);
  const measured = new Map(files).set(`${folder}stop.yaml`, Buffer.from('{{ fail "measured" }}'));
  const templates = [...files.keys()].filter((path) => isTemplatePath(path) && !NOT_PRINTED.test(path));
  for (const [chart, paths] of groupBy(templates, (path) => CHART_OF.exec(path)?.[0] ?? '')) {
    // Helm runs templates in reverse order, and one may leave values for the next.
    const names = paths
      .map((path) => path.slice(`${chart}templates`.length))
      .sort()
      .reverse();
    measured.set(`${chart}${folder}first/measure.yaml`, Buffer.from(measuringTemplate(names)));
  }
  return measured;
}

/** Whether `helm template NAME CHART FLAGS...` is known to print too much. A chart that fails by itself is not. */
export async function passesOutputLimit(
  args: string[],
  context: HelmContext,
  options: Partial<ToolOptions>,
): Promise<boolean> {
  const chart = await loadChart(chartLocation(args, { cwd: context.cwd, ...options }));
  const archive = packChart(withMeasurement(await packagedFiles(chart, context)));
  const measure = (path: string, descriptors?: number[]): Promise<string> =>
    runHelm(args.with(2, path), context, { ...options, descriptors });
  return withArchive(archive, context, measure).then(
    () => false,
    (error: unknown) => {
      if (!(error instanceof ToolFailure)) throw error;
      return error.stderr.includes(TOO_LARGE);
    },
  );
}
