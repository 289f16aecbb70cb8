import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { dig, type Json, mapsAt, stringAt } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { HELMFILES, KUSTOMIZATION_FILES } from '../resolve/paths.ts';
import { ENVIRONMENT_FOLDER, isEnvironmentFolder } from './environments.ts';
import type { FoundSource, FoundValues } from './found-source.ts';
import { NO_PLAIN_YAML, type PlainYaml, plainYamlOfFile, plainYamlOfFolder } from './plain-yaml.ts';

const SKIPPED = /^(node_modules|vendor|testdata|fixtures|examples?|samples?|tests|e2e|docs?)$/;
const VALUES_FOLDER = /^(values|envs?|environments)$/;
/** Each captures what comes before an environment's name in a values file's path, the name, and what follows. */
const SPELLINGS = [
  /^((?:[^/]+\/)?values[-._])([^/.]+)(\.ya?ml)$/,
  /^((?:[^/]+\/)?)([^/.]+)([-._]values\.ya?ml)$/,
  /^([^/]+\/)([^/.]+)((?:\/values)?\.ya?ml)$/,
];

interface Candidate extends FoundSource {
  deployable: boolean;
  /** The paths that it builds on, relative to itself. A `*` stands for part of one name. */
  uses: string[];
}

/** Undefined for a file that cannot be read. Its folder is still a source, and rendering reports the fault. */
async function documentIn(path: string): Promise<Json | undefined> {
  try {
    return parseYamlDocuments(await readTextFile(path), path).find((document) => document !== null);
  } catch {
    return undefined;
  }
}

async function kustomization(file: string, path: string): Promise<Candidate> {
  const document = await documentIn(file);
  const lists = ['resources', 'bases', 'components', 'generators', 'transformers'].map((key) => dig(document, key));
  const chartHome = stringAt(document, 'helmGlobals', 'chartHome') ?? 'charts';
  const charts = mapsAt(document, 'helmCharts').map(({ name }) => `${chartHome}/${name}`);
  const uses = [...lists.flat().filter((item) => typeof item === 'string'), ...charts];
  return { type: 'kustomize', path, uses, deployable: stringAt(document, 'kind') !== 'Component' };
}

async function chart(file: string, path: string): Promise<Candidate> {
  const document = await documentIn(file);
  const uses = mapsAt(document, 'dependencies').flatMap(
    (dependency) => /^file:\/\/(.+)/.exec(stringAt(dependency, 'repository') ?? '')?.[1] ?? [],
  );
  return { type: 'helm', path, uses, deployable: stringAt(document, 'type') !== 'library' };
}

/** A helmfile is a template and may be no YAML, so its charts and child helmfiles are found line by line. */
async function helmfile(file: string, path: string): Promise<Candidate> {
  const text = await readTextFile(file).catch(() => '');
  const values = [...text.matchAll(/^[ -]*(?:chart:|path:|-) +["']?([^"'#\n]+)/gm)].map(([, value = '']) =>
    value.trim(),
  );
  const uses = values.map((value) => value.replace(/\{\{.*?\}\}/g, '*').replace(/\/helmfile\.ya?ml(\.gotmpl)?$/, ''));
  return { type: 'helmfile', path, uses, deployable: true };
}

async function candidatesIn(root: string, path: string, names: string[]): Promise<Candidate[]> {
  const found: Candidate[] = [];
  const markers = [
    [HELMFILES, helmfile],
    [KUSTOMIZATION_FILES, kustomization],
    [['Chart.yaml'], chart],
  ] as const;
  for (const [files, describe] of markers) {
    const name = files.find((file) => names.includes(file));
    if (name) found.push(await describe(join(root, path, name), path));
  }
  return found;
}

/** A folder named `test` is an environment only beside another one, or in a folder such as `overlays`. */
function isSkipped(name: string, siblings: string[], parent: string): boolean {
  if (name !== 'test') return SKIPPED.test(name);
  return (
    !ENVIRONMENT_FOLDER.test(parent) && !siblings.some((other) => other !== name && isEnvironmentFolder(other, parent))
  );
}

async function search(root: string, path: string): Promise<{ candidates: Candidate[]; plain: PlainYaml }> {
  const listed = await readdir(join(root, path), { withFileTypes: true }).catch(() => []);
  const entries = listed.filter(({ name }) => !name.startsWith('.'));
  const namesOf = (isFolder: boolean): string[] =>
    entries.flatMap((entry) => (entry.isDirectory() === isFolder ? entry.name : [])).sort();
  const [fileNames, folderNames, parent] = [namesOf(false), namesOf(true), posix.basename(path)];
  const own = await candidatesIn(root, path, fileNames);
  const separate = { ...NO_PLAIN_YAML, separate: true };
  if (own.some(({ type }) => type === 'helm')) return { candidates: own, plain: separate };
  const candidates = [...own];
  const folders: PlainYaml[] = own.length > 0 ? [separate] : [];
  for (const name of folderNames) {
    const inner = isSkipped(name, folderNames, parent) ? undefined : await search(root, posix.join(path, name));
    candidates.push(...(inner?.candidates ?? []));
    const plain = inner?.plain ?? separate;
    folders.push(isEnvironmentFolder(name, parent) && plain.paths.length > 0 ? { ...plain, separate: true } : plain);
  }
  // The files under a kustomization are its resources and patches.
  if (own.some(({ type }) => type === 'kustomize')) return { candidates, plain: separate };
  const files: PlainYaml[] = [];
  for (const name of own.length > 0 ? [] : fileNames) files.push(await plainYamlOfFile(root, posix.join(path, name)));
  return { candidates, plain: plainYamlOfFolder(path, files, folders) };
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

async function namesIn(folder: string, recursive: boolean): Promise<string[]> {
  const names = await readdir(folder, { recursive }).catch(() => []);
  return names.map((name) => name.replaceAll('\\', '/')).sort();
}

/** Files such as `values-staging.yaml` and `envs/staging/values.yaml` in `folder`, with paths that start from `root`. */
async function findValues(root: string, folder: string): Promise<FoundValues[]> {
  const paths = await namesIn(join(root, folder), false);
  for (const inner of paths.filter((name) => VALUES_FOLDER.test(name))) {
    for (const name of await namesIn(join(root, folder, inner), true)) paths.push(`${inner}/${name}`);
  }
  const start = folder === '.' ? './' : `./${posix.normalize(folder)}/`;
  return paths.flatMap((path) => {
    const [, before = '', word, after = ''] = SPELLINGS.map((spelling) => spelling.exec(path)).find(Boolean) ?? [];
    return word ? [{ before: start + before, word, after }] : [];
  });
}

/** The chart's values files. Those in its parent folder count only if no other source there could use them. */
async function valuesOf(root: string, path: string, candidates: FoundSource[]): Promise<FoundValues[]> {
  const parent = posix.dirname(path);
  const competes = (other: FoundSource): boolean =>
    other.type === 'helm' ? other.path !== path && posix.dirname(other.path) === parent : other.path === parent;
  const isAlone = path !== '.' && !candidates.some((other) => other.type !== 'yaml' && competes(other));
  return [...(await findValues(root, path)), ...(isAlone ? await findValues(root, parent) : [])];
}

/** The kustomizations, helmfiles, charts and plain manifests under `root` that no other one builds on. */
export async function findSources(root: string): Promise<FoundSource[]> {
  const { candidates: rendered, plain } = await search(root, '.');
  const candidates = [
    ...rendered,
    ...plain.paths.map((path): Candidate => ({ type: 'yaml', path, uses: [], deployable: true })),
  ];
  const uses = candidates.flatMap((user) =>
    user.uses.map((used) => {
      const parts = posix.join(user.path, used).replace(/\/$/, '').split(/\*+/);
      return { user, pattern: new RegExp(`^${parts.map(escapePattern).join('[^/]*')}$`) };
    }),
  );
  const topLevel = candidates.filter(
    (found) => found.deployable && !uses.some(({ user, pattern }) => user !== found && pattern.test(found.path)),
  );
  return Promise.all(
    topLevel.map(async ({ type, path }) =>
      type === 'helm' ? { type, path, values: await valuesOf(root, path, candidates) } : { type, path },
    ),
  );
}
