import { isAbsolute, relative } from 'node:path';
import type { Command } from 'commander';
import { formatColumns } from '../../report/text/columns.ts';
import { withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

const HEADER = ['CHART', 'RELEASE', 'FILE', 'VERSION', 'LATEST'];

function displayPath(path: string): string {
  return isAbsolute(path) ? relative('.', path) || '.' : path;
}

async function list(terminal: Terminal, { checkLatest = false }): Promise<void> {
  const { projectCharts } = await import('../../engine/commands/charts.ts');
  const charts = await projectCharts(terminal, checkLatest);
  const rows = charts.map(({ chart, release, file, version = '', latest = '' }) => [
    displayPath(chart),
    release,
    displayPath(file),
    version,
    latest,
  ]);
  const table = [HEADER, ...rows].map((row) => (checkLatest ? row : row.slice(0, -1)));
  terminal.print(formatColumns(table).join('\n'));
}

export function register(program: Command): void {
  const chart = withExample(program.command('chart'), 'tazuna chart list').description(
    'look at the Helm charts in use',
  );
  withExample(chart.command('list'), 'tazuna chart list -e production --check-latest')
    .description('list the releases of the helm and helmfile manifests, with their charts')
    .option('--check-latest', "add each chart's latest version, from its repository or registry")
    .action(inTerminal(list));
}
