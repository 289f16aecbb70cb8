import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { messageOf, TazunaError } from '../base/errors.ts';
import { mapsAt, stringAt } from '../base/json.ts';
import { ToolFailure } from '../base/system/process.ts';
import { parseYamlDocuments } from '../base/yaml/parse.ts';
import type { HelmfileOptions, HelmOptions, Manifest } from '../config/manifest.ts';
import { loadChart } from './helm/chart.ts';
import { type RemoteChart, runOnRemoteChart } from './helm/repositories.ts';
import type { HelmContext } from './helm/run-helm.ts';
import { HelmfileSession } from './helmfile/helmfile-session.ts';
import type { RenderContext } from './render-context.ts';
import { rendererEnv } from './tool/run-renderer.ts';

export interface ChartRow {
  /** As written; absolute for the local chart of a `helm` manifest. */
  chart: string;
  release: string;
  /** The helmfile. Absent for a `helm` manifest. */
  file?: string;
  version?: string;
  /** Set only for a remote chart, and only with `checkLatest`. */
  latest?: string;
}

const listSchema = z.array(z.object({ name: z.string(), chart: z.string(), version: z.string() })).nullable();

async function latestVersion(chart: RemoteChart, context: HelmContext): Promise<string | undefined> {
  try {
    const name = chart.name.replace(/^(oci:\/\/.*\/[^/:@]+)[:@][^/]*$/, '$1');
    const text = await runOnRemoteChart(['show', 'chart'], { name, repo: chart.repo }, context);
    return stringAt(parseYamlDocuments(text, name).at(-1), 'version');
  } catch (error) {
    if (!(error instanceof TazunaError) || error.code === 'cancelled' || error.code === 'missing-tool') throw error;
    context.log.warn(`Cannot find the latest version of ${chart.name}: ${messageOf(error)}`);
    return '(error)';
  }
}

async function helmRow(
  { chart, releaseName }: HelmOptions,
  checkLatest: boolean,
  context: RenderContext,
): Promise<ChartRow> {
  if ('path' in chart) {
    const { metadata } = await loadChart(chart.path);
    return { chart: chart.path, release: releaseName, version: stringAt(metadata, 'version') };
  }
  const latest = checkLatest ? await latestVersion(chart, { ...context, helmEnv: rendererEnv(context) }) : undefined;
  return { chart: chart.name, release: releaseName, version: chart.version, latest };
}

/**
 * Returns URLs by alias. `helmfile repos` stores the credentials. If it fails, the lookup of each chart warns later.
 */
async function declaredRepositories(session: HelmfileSession): Promise<Map<string, string>> {
  const outputOf = (command: string): Promise<string> =>
    session.run([command]).then(
      ({ stdout }) => stdout,
      (error: unknown) => {
        if (!(error instanceof ToolFailure)) throw error;
        session.context.log.debug(error.message);
        return '';
      },
    );
  await outputOf('repos');
  const states = parseYamlDocuments(await outputOf('build'), "helmfile's state");
  const repositories = states.flatMap((state) => mapsAt(state, 'repositories'));
  return new Map(
    repositories.map(({ name, url, oci }) => [
      String(name),
      oci ? String(url).replace(/^(oci:\/\/)?/, 'oci://') : String(url),
    ]),
  );
}

function helmfileRows(
  path: string,
  options: HelmfileOptions,
  checkLatest: boolean,
  context: RenderContext,
): Promise<ChartRow[]> {
  return HelmfileSession.open(path, options, context, async (session) => {
    const { stdout } = await session.run(['list', '--skip-charts', '--output=json']);
    const releases = listSchema.parse(JSON.parse(stdout || 'null')) ?? [];
    const repositories = checkLatest ? await declaredRepositories(session) : new Map<string, string>();
    const latestOf = async (chart: string): Promise<string | undefined> => {
      const [alias = '', ...name] = chart.split('/');
      const repo = repositories.get(alias);
      const isLocal = /^[./]/.test(chart) || existsSync(resolve(dirname(session.file), chart));
      if (!checkLatest || isLocal) return undefined;
      return latestVersion(repo ? { name: name.join('/'), repo } : { name: chart }, session.context);
    };
    return Promise.all(
      releases.map(async ({ name, chart, version }) => ({
        chart,
        release: name,
        file: session.file,
        version,
        latest: await latestOf(chart),
      })),
    );
  });
}

/** A row for each release of a `helm` or `helmfile` manifest. Nothing is downloaded unless `checkLatest` is set. */
export async function listCharts(
  { source }: Manifest,
  checkLatest: boolean,
  context: RenderContext,
): Promise<ChartRow[]> {
  if (source.type === 'helm') return [await helmRow(source.options, checkLatest, context)];
  return source.type === 'helmfile' ? helmfileRows(source.path, source.options, checkLatest, context) : [];
}
