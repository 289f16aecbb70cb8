import { existsSync } from 'node:fs';
import { mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { hashJson, type JsonMap, mapsAt, stringAt } from '../../base/json.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { withTempFolder } from '../../base/system/temp-folder.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { type HelmContext, runHelm } from './run-helm.ts';

const ALIAS = /^(?:@|alias:)(.+)/;

export interface RemoteChart {
  /** A name in `repo`, `alias/name`, or a URL. */
  name: string;
  repo?: string;
  version?: string;
}

/** Where Helm keeps one of its settings files, unless a variable names the file itself. */
export function helmConfigPath(env: NodeJS.ProcessEnv, file: string): string {
  const platformFolder = process.platform === 'darwin' ? 'Library/Preferences' : '.config';
  const base = env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), platformFolder);
  return join(env.HELM_CONFIG_HOME || join(base, 'helm'), file);
}

/** What `helm repo add` has stored for an environment. */
export async function repositoriesOf(env: NodeJS.ProcessEnv): Promise<JsonMap[]> {
  const path = env.HELM_REPOSITORY_CONFIG || helmConfigPath(env, 'repositories.yaml');
  return existsSync(path) ? mapsAt(parseYamlDocuments(await readTextFile(path), path)[0], 'repositories') : [];
}

/** Lists the helmfile's repositories first, so that they win over the user's. */
async function knownRepositories({ helmEnv, env }: HelmContext): Promise<JsonMap[]> {
  return [...(await repositoriesOf(helmEnv)), ...(await repositoriesOf(env))];
}

function findRepository(reference: string, known: JsonMap[]): JsonMap | undefined {
  const alias = ALIAS.exec(reference)?.[1];
  const bare = (url = ''): string => url.replace(/\/$/, '');
  return known.find((entry) => (alias ? entry.name === alias : bare(stringAt(entry, 'url')) === bare(reference)));
}

function newRepository(reference: string, { secrets }: HelmContext): JsonMap {
  const alias = ALIAS.exec(reference)?.[1];
  if (alias || !URL.canParse(reference)) {
    throw new TazunaError('render', `no chart repository is known as ${alias ?? reference}`, {
      remedy: "Give the repository's URL, or the path of a chart that exists.",
    });
  }
  const { password } = new URL(reference);
  if (password) secrets.add(password);
  return { name: `repo-${hashJson(reference).slice(0, 8)}`, url: reference };
}

/**
 * Runs Helm with just these repositories, given by URL or as `@alias`. They have the credentials that `helm repo add`
 * stored, but the user's list and cache are left alone. `use` gets their names.
 */
export async function withRepositories<T>(
  references: string[],
  context: HelmContext,
  use: (context: HelmContext, names: string[]) => Promise<T>,
): Promise<T> {
  const known = await knownRepositories(context);
  const entries = references.map((reference) => findRepository(reference, known) ?? newRepository(reference, context));
  const repositories = [...new Map(entries.map((entry) => [entry.name, entry])).values()];
  const names = entries.map(({ name }) => String(name));
  return withTempFolder(context.scratch, 'repositories', async (folder) => {
    const config = join(folder, 'repositories.yaml');
    await writeFile(config, toYaml({ repositories }), { mode: 0o600 });
    const helmEnv = { ...context.helmEnv, HELM_REPOSITORY_CONFIG: config, HELM_REPOSITORY_CACHE: folder };
    return use({ ...context, helmEnv }, names);
  });
}

/** Runs a Helm command that takes a remote chart, such as `pull`, and returns its output. */
export async function runOnRemoteChart(
  command: string[],
  { name, repo }: RemoteChart,
  context: HelmContext,
): Promise<string> {
  if (name.includes('://')) return runHelm([...command, name], context);
  if (repo?.startsWith('oci://')) return runHelm([...command, `${repo.replace(/\/$/, '')}/${name}`], context);
  if (repo && !repo.includes('@') && !findRepository(repo, await knownRepositories(context))) {
    return withRepositories([], context, (inner) => runHelm([...command, name, `--repo=${repo}`], inner));
  }
  // Use a repositories file, which keeps the credentials out of the command line.
  const [alias, ...path] = name.split('/');
  return withRepositories([repo ?? `@${alias}`], context, async (inner, [known]) => {
    // Helm 3 explains a failed update on standard output and still exits with 0.
    const failure = /Unable to get an update.*\n(.*)/.exec(await runHelm(['repo', 'update'], inner))?.[1];
    if (failure) throw new TazunaError('render', `Cannot read the chart repository ${known}: ${failure.trim()}`);
    return runHelm([...command, `${known}/${repo ? name : path.join('/')}`], inner);
  });
}

const pulls = oncePerRun<string>();

/** Downloads a chart, once in a run, and returns the archive's path. `download` gets the flags that name the folder. */
export function pullOnce(
  key: unknown,
  context: HelmContext,
  download: (destination: string[]) => Promise<unknown>,
): Promise<string> {
  return pulls(context, hashJson(key), async () => {
    const folder = await mkdtemp(join(context.scratch, 'chart-'));
    await download(['--destination', folder]);
    const [archive = ''] = (await readdir(folder)).filter((file) => !file.endsWith('.prov'));
    return join(folder, archive);
  });
}

export function pullChart(chart: RemoteChart, context: HelmContext): Promise<string> {
  const version = chart.version ? [`--version=${chart.version}`] : [];
  return pullOnce(chart, context, (destination) =>
    runOnRemoteChart(['pull', ...version, ...destination], chart, context),
  );
}
