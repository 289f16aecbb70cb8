import { existsSync } from 'node:fs';
import { cp, mkdtemp } from 'node:fs/promises';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { type JsonMap, mapsAt, stringAt } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { type Chart, loadChart, readChartYaml } from './chart.ts';
import { withRepositories } from './repositories.ts';
import { type HelmContext, runHelm } from './run-helm.ts';

const builds = oncePerRun<Chart>();

function dependenciesOf({ metadata, files }: Chart): JsonMap[] {
  return [...mapsAt(metadata, 'dependencies'), ...mapsAt(readChartYaml(files, 'requirements.yaml'), 'dependencies')];
}

const repositoryOf = (dependency: JsonMap): string => stringAt(dependency, 'repository') ?? '';

/** The `file://` dependencies outside `charts/`. Missing folders are skipped: published charts often name some. */
function sourceFolders(chart: Chart): string[] {
  const folders = dependenciesOf(chart).flatMap(
    (each) => /^file:\/\/(?!(?:\.\/)?charts\/)(.+)/.exec(repositoryOf(each))?.[1] ?? [],
  );
  return [...new Set(folders)].filter((folder) => existsSync(resolve(chart.path, folder)));
}

/**
 * Whether `charts/` has every dependency at a matching version. False if one has a local source, which may be newer.
 */
async function isVendored(chart: Chart): Promise<boolean> {
  const wanted = dependenciesOf(chart).filter(repositoryOf);
  if (wanted.length === 0) return true;
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  const locked = mapsAt(readChartYaml(chart.files, 'Chart.lock'), 'dependencies');
  const present = [...chart.files.keys()]
    .filter((path) => /^charts\/[^/]+\/Chart\.yaml$/.test(path))
    .map((path) => readChartYaml(chart.files, path));
  const fits = (dependency: JsonMap): boolean =>
    present.some(
      ({ name, version }) =>
        name === dependency.name && satisfies(String(version), String(dependency.version ?? '*').replaceAll(',', ' ')),
    );
  return sourceFolders(chart).length === 0 && [...wanted, ...locked.filter(repositoryOf)].every(fits);
}

/** The copy keeps its absolute path under `root`, so that `file://../common` and the lock's digest stay valid. */
async function buildCopy(chart: Chart, root: string, context: HelmContext, dependents: string[]): Promise<string> {
  if (dependents.includes(chart.path)) {
    throw new TazunaError('render', `Charts depend on each other: ${[...dependents, chart.path].join(' -> ')}`);
  }
  const copy = join(root, chart.path);
  const filter = (path: string): boolean => basename(path) !== '.git';
  await cp(chart.path, copy, { recursive: true, dereference: true, filter });
  if (await isVendored(chart)) return copy;
  for (const folder of sourceFolders(chart).filter((each) => !isAbsolute(each))) {
    await buildCopy(await loadChart(resolve(chart.path, folder)), root, context, [...dependents, chart.path]);
  }
  const indexed = dependenciesOf(chart)
    .map(repositoryOf)
    .filter((url) => /^(https?:|@|alias:)/.test(url));
  await withRepositories(indexed, context, (inner) => runHelm(['dependency', 'build', copy], inner));
  return copy;
}

/** Loads a chart with its dependencies. Missing ones are fetched into a copy, never into the checkout. */
export async function loadWithDependencies(path: string, context: HelmContext): Promise<Chart> {
  const chart = await loadChart(path);
  if (chart.isArchive || (await isVendored(chart))) return chart;
  return builds(context, path, async () => {
    const root = await mkdtemp(join(context.scratch, 'dependencies-'));
    return loadChart(await buildCopy(chart, root, context, []));
  });
}
