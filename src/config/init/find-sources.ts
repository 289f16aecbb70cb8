import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { dig, type Json, mapsAt, stringAt } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { HELMFILES, KUSTOMIZATION_FILES } from '../resolve/paths.ts';
import { type FoundValues, findValues } from './find-values.ts';

const SKIPPED = /^(\..*|node_modules|vendor|testdata|fixtures|examples?)$/;

export interface FoundSource {
  type: 'kustomize' | 'helmfile' | 'helm';
  /** A directory, relative to where the search began, with `/`. */
  path: string;
  /** For a chart, the values files that may each be for one environment. */
  values?: FoundValues[];
}

interface Candidate extends FoundSource {
  deployable: boolean;
  /** The paths that it builds on, relative to itself. A `*` stands for part of one name. */
  uses: string[];
}

/** A file that cannot be read still marks its directory; rendering will say what is wrong with it. */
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

async function candidatesUnder(root: string, path: string): Promise<Candidate[]> {
  const entries = await readdir(join(root, path), { withFileTypes: true }).catch(() => []);
  const found: Candidate[] = [];
  const markers = [
    [HELMFILES, helmfile],
    [KUSTOMIZATION_FILES, kustomization],
    [['Chart.yaml'], chart],
  ] as const;
  for (const [names, describe] of markers) {
    const name = names.find((candidate) => entries.some((entry) => entry.name === candidate));
    if (name) found.push(await describe(join(root, path, name), path));
  }
  if (found.some(({ type }) => type === 'helm')) return found;
  const folders = entries.filter((entry) => entry.isDirectory() && !SKIPPED.test(entry.name)).map(({ name }) => name);
  for (const name of folders.sort()) found.push(...(await candidatesUnder(root, posix.join(path, name))));
  return found;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Files beside a chart are its own only if nothing else there could read them. */
async function valuesOf(root: string, path: string, candidates: FoundSource[]): Promise<FoundValues[]> {
  const parent = posix.dirname(path);
  const isRival = (other: FoundSource): boolean =>
    other.type === 'helm' ? other.path !== path && posix.dirname(other.path) === parent : other.path === parent;
  const isAlone = path !== '.' && !candidates.some(isRival);
  return [...(await findValues(root, path)), ...(isAlone ? await findValues(root, parent) : [])];
}

/** The kustomizations, helmfiles and charts under `root` that no other one builds on, by path. */
export async function findSources(root: string): Promise<FoundSource[]> {
  const candidates = await candidatesUnder(root, '.');
  const uses = candidates.flatMap((user) =>
    user.uses.map((used) => {
      const parts = posix.join(user.path, used).replace(/\/$/, '').split(/\*+/);
      return { user, pattern: new RegExp(`^${parts.map(escapePattern).join('[^/]*')}$`) };
    }),
  );
  const tops = candidates.filter(
    (found) => found.deployable && !uses.some(({ user, pattern }) => user !== found && pattern.test(found.path)),
  );
  return Promise.all(
    tops.map(async ({ type, path }) =>
      type === 'helm' ? { type, path, values: await valuesOf(root, path, candidates) } : { type, path },
    ),
  );
}
