import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { Command } from 'commander';
import type { RenderContext } from '../../render/render-context.ts';
import { formatColumns } from '../../report/text/columns.ts';
import { inSession, type Session } from '../session.ts';

async function list(session: Session, checkLatest: boolean): Promise<void> {
  const [{ loadProject }, { listCharts }] = await Promise.all([
    import('../../config/load.ts'),
    import('../../render/chart-list.ts'),
  ]);
  const { file, environment, env, log, signal } = session;
  const project = await loadProject(
    { file, environment, requireEnvironment: false, requirePaths: false, strictNames: false },
    log,
  );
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
    secrets: session.redactor,
    log,
    signal,
  };
  const shown = (path: string): string => (isAbsolute(path) ? relative('.', path) || '.' : path);
  const rows = [['CHART', 'RELEASE', 'FILE', 'VERSION', 'LATEST']];
  try {
    for (const manifest of project.manifests) {
      for (const row of await listCharts(manifest, checkLatest, context)) {
        rows.push([
          shown(row.chart),
          row.release,
          shown(row.file ?? project.file),
          row.version ?? '',
          row.latest ?? '',
        ]);
      }
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  session.print(formatColumns(checkLatest ? rows : rows.map((row) => row.slice(0, -1))).join('\n'));
}

export function register(program: Command): void {
  program
    .command('chart')
    .description('Look at the Helm charts in use')
    .addHelpText('after', '\nExample:\n  tazuna chart list')
    .command('list')
    .description('List the releases of the helm and helmfile manifests, with their charts')
    .option('--check-latest', "add each chart's latest version, from its repository or registry")
    .addHelpText('after', '\nExample:\n  tazuna chart list -e production --check-latest')
    .action((flags: { checkLatest?: boolean }, command: Command) =>
      inSession(command, (session) => list(session, flags.checkLatest ?? false)),
    );
}
