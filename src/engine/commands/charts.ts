import { tmpdir } from 'node:os';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { loadProject } from '../../config/load.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import { type ChartRow, listCharts } from '../../render/chart-list.ts';
import type { RenderContext } from '../../render/render-context.ts';
import type { RunContext } from '../session/run-context.ts';

/** `file` is the helmfile that names a release, or else the project's root file. */
export async function projectCharts(
  runContext: RunContext,
  checkLatest: boolean,
): Promise<(ChartRow & { file: string })[]> {
  const { file, environment, log, redactor } = runContext;
  const project = await loadProject({ file, environment, preview: runContext.preview, run: runContext }, log);
  return withTempFolder(tmpdir(), 'tazuna', async (scratch) => {
    const context: RenderContext = {
      ...runContext,
      directory: project.directory,
      providers: project.providers,
      tfstates: project.tfstates,
      plannedApiVersions: [],
      isUpgrade: false,
      cache: 'use',
      scratch,
      secrets: redactor,
    };
    const rows: ChartRow[] = [];
    for (const manifest of project.manifests) {
      if (manifest.unread && typeInfoOf(manifest.source).readsCluster) throw manifest.unread;
      rows.push(...(await listCharts(manifest, checkLatest, context)));
    }
    return rows.map((row) => ({ ...row, file: row.file ?? project.file }));
  });
}
