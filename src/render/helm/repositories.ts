import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { TazunaError } from '../../model/errors.ts';
import { hashJson, type JsonMap, mapsAt, stringAt } from '../../model/json.ts';
import { readTextFile } from '../../model/text.ts';
import { parseYamlDocuments, toYaml } from '../../model/yaml.ts';
import { type HelmContext, oncePerRun, runHelm } from './run-helm.ts';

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

function repositoryEntry(reference: string, known: JsonMap[], { secrets }: HelmContext): JsonMap {
  const alias = /^(?:@|alias:)(.+)/.exec(reference)?.[1];
  const isSameUrl = (entry: JsonMap): boolean =>
    stringAt(entry, 'url')?.replace(/\/$/, '') === reference.replace(/\/$/, '');
  const entry = known.find((each) => (alias ? each.name === alias : isSameUrl(each)));
  if (entry) return entry;
  if (alias || !URL.canParse(reference)) {
    throw new TazunaError('render', `No chart repository is known as ${alias ?? reference}`, {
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
  // Those that a helmfile has added come before the user's.
  const known = [...(await repositoriesOf(context.helmEnv)), ...(await repositoriesOf(context.env))];
  const entries = references.map((reference) => repositoryEntry(reference, known, context));
  const folder = await mkdtemp(join(context.scratch, 'repositories-'));
  const config = join(folder, 'repositories.yaml');
  const repositories = [...new Map(entries.map((entry) => [entry.name, entry])).values()];
  try {
    await writeFile(config, toYaml({ repositories }), { mode: 0o600 });
    const helmEnv = { ...context.helmEnv, HELM_REPOSITORY_CONFIG: config, HELM_REPOSITORY_CACHE: folder };
    return await use(
      { ...context, helmEnv },
      entries.map(({ name }) => String(name)),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs `use` with the reference by which Helm finds a remote chart, after fetching its repository's index. */
export async function withRemoteChart<T>(
  { name, repo }: RemoteChart,
  context: HelmContext,
  use: (reference: string, context: HelmContext) => Promise<T>,
): Promise<T> {
  if (name.includes('://')) return use(name, context);
  if (repo?.startsWith('oci://')) return use(`${repo.replace(/\/$/, '')}/${name}`, context);
  const [alias, ...path] = name.split('/');
  return withRepositories([repo ?? `@${alias}`], context, async (inner, [known]) => {
    // Helm 3 explains a failed update on standard output and still exits with 0.
    const report = await runHelm(['repo', 'update'], inner);
    const failure = /Unable to get an update.*\n(.*)/.exec(report)?.[1];
    if (failure)
      throw new TazunaError('render', `Cannot read the chart repository ${repo ?? alias}: ${failure.trim()}`);
    return use(`${known}/${repo ? name : path.join('/')}`, inner);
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
    withRemoteChart(chart, context, (reference, inner) =>
      runHelm(['pull', reference, ...version, ...destination], inner),
    ),
  );
}
