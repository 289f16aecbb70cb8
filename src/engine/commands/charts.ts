import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadProject } from '../../config/load.ts';
import { type ChartRow, listCharts } from '../../render/chart-list.ts';
import type { RenderContext } from '../../render/render-context.ts';
import type { RunContext } from '../session/run-context.ts';

/** `file` is the helmfile that names a release, or else the project's root file. */
export async function projectCharts(
  runContext: RunContext,
  checkLatest: boolean,
): Promise<(ChartRow & { file: string })[]> {
  const { file, environment, env, log, signal, redactor } = runContext;
  const project = await loadProject({ file, environment }, log);
  const scratch = await mkdtemp(join(tmpdir(), 'tazuna-'));
  const context: RenderContext = {
    directory: project.directory,
    environment,
    providers: project.providers,
    plannedApiVersions: [],
    isUpgrade: false,
    cache: 'use',
    env,
    scratch,
    secrets: redactor,
    log,
    signal,
  };
  try {
    const rows: ChartRow[] = [];
    for (const manifest of project.manifests) rows.push(...(await listCharts(manifest, checkLatest, context)));
    return rows.map((row) => ({ ...row, file: row.file ?? project.file }));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
