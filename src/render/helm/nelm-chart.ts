import { randomUUID } from 'node:crypto';
import { mkdtemp, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ToolFailure } from '../../base/system/process.ts';
import { type Chart, type ChartFiles, loadChart } from './chart.ts';
import { packChart } from './chart-archive.ts';
import type { ChartTraits } from './chart-traits.ts';
import { helmTemplate, type TemplateCall, templateOnView } from './helm-template.ts';
import { translateNelmChart } from './nelm-functions.ts';
import { type HelmContext, runHelm } from './run-helm.ts';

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
 * subcharts share one `.Release`, and Helm runs the deepest path first, so all other templates see the new value.
 */
function withRevision(files: ChartFiles, revision: number): ChartFiles {
  const depth = [...files.keys()].reduce((deepest, path) => Math.max(deepest, path.split('/').length), 0);
  const template = `{{ $_ := set .Release "Revision" ${revision} }}`;
  return new Map(files).set(`templates/${'tazuna/'.repeat(depth)}revision.yaml`, Buffer.from(template));
}

/** The files that Helm would load: it skips hidden templates, and only it knows what `.helmignore` leaves out. */
async function packagedFiles(chart: Chart, context: HelmContext): Promise<ChartFiles> {
  if (chart.isArchive) return chart.files;
  if (!chart.files.has('.helmignore'))
    return new Map([...chart.files].filter(([path]) => !path.startsWith('templates/.')));
  const folder = await mkdtemp(join(context.scratch, 'package-'));
  await runHelm(['package', chart.path, '--destination', folder], context);
  const [archive = ''] = await readdir(folder);
  return (await loadChart(join(folder, archive))).files;
}

/**
 * Hands Helm the archive as a file, since it cannot read a chart from a pipe. On Linux the file is unlinked before it
 * is written and passed as a descriptor, so that a killed run leaves no decrypted secrets behind.
 */
async function withArchive(
  archive: Buffer,
  { callFor }: NelmRelease,
  { scratch }: HelmContext,
  use: (call: TemplateCall) => Promise<string>,
): Promise<string> {
  const path = join(scratch, `${randomUUID()}.tgz`);
  const file = await open(path, 'wx+', 0o600);
  try {
    const nameless = process.platform === 'linux';
    if (nameless) await rm(path);
    await file.writeFile(archive);
    return await use(nameless ? { ...callFor('/dev/fd/3'), descriptors: [file.fd] } : callFor(path));
  } finally {
    await file.close();
    await rm(path, { force: true });
  }
}

/**
 * Rewrites a chart that stock Helm cannot render as it is: one that uses Nelm's functions, or reads its revision.
 * Logs its debug output, and returns the function that renders it.
 */
export async function prepareRewrittenChart(
  release: NelmRelease,
  context: HelmContext,
): Promise<() => Promise<string>> {
  const { chart, traits, releaseName, secretFiles } = release;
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
    const debugRender = withArchive(archiveFor(true), release, context, (call) => templateOnView(call, context));
    await debugRender.catch((error: unknown) => {
      if (!(error instanceof ToolFailure)) throw error;
    });
  }
  const archive = archiveFor(false);
  return () => withArchive(archive, release, context, (call) => helmTemplate(call, traits, context));
}
