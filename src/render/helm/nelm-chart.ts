import { ToolFailure } from '../../base/system/process.ts';
import type { Chart, ChartFiles } from './chart.ts';
import { packChart } from './chart-archive.ts';
import type { ChartTraits } from './chart-traits.ts';
import { helmTemplate, type TemplateCall, templateOnView } from './helm-template.ts';
import { translateNelmChart } from './nelm-functions.ts';
import { firstTemplatesFolder, packagedFiles, withArchive } from './packed-chart.ts';
import type { HelmContext } from './run-helm.ts';

interface NelmRelease {
  chart: Chart;
  traits: ChartTraits;
  releaseName: string;
  secretFiles: Map<string, Buffer>;
  /** The call that renders the chart at a path. */
  callFor(chartPath: string): TemplateCall;
}

/**
 * Adds a template that sets `.Release.Revision`, because `helm template` always renders revision 1. A chart and its
 * subcharts share one `.Release`, so all other templates see the new value.
 */
function withRevision(files: ChartFiles, revision: number): ChartFiles {
  const template = `{{ $_ := set .Release "Revision" ${revision} }}`;
  return new Map(files).set(`${firstTemplatesFolder(files)}revision.yaml`, Buffer.from(template));
}

/**
 * Rewrites a chart that stock Helm cannot render as it is: one that uses Nelm's functions, or reads its revision.
 * Logs its debug output, and returns the function that renders it.
 */
export async function prepareRewrittenChart(
  release: NelmRelease,
  context: HelmContext,
): Promise<() => Promise<string>> {
  const { chart, traits, releaseName, secretFiles, callFor } = release;
  const { revision = 1 } = context;
  const packaged = await packagedFiles(chart, context);
  const files = traits.seesRevision ? withRevision(packaged, revision) : packaged;
  const archiveFor = (debug: boolean): Buffer =>
    packChart(
      traits.usesNelm
        ? translateNelmChart(files, { releaseName, secretFiles, translateTpl: traits.usesNelmInTpl, debug })
        : files,
    );
  if (traits.logsDebug && context.log.debugEnabled) {
    // Debug output comes from a separate render, so the log level cannot change what is deployed. Its errors are
    // ignored, because the real render reports them.
    const debugRender = withArchive(archiveFor(true), context, (path, descriptors) =>
      templateOnView({ ...callFor(path), descriptors }, context),
    );
    await debugRender.catch((error: unknown) => {
      if (!(error instanceof ToolFailure)) throw error;
    });
  }
  const archive = archiveFor(false);
  return () =>
    withArchive(archive, context, (path, descriptors) =>
      helmTemplate({ ...callFor(path), descriptors }, traits, context),
    );
}
