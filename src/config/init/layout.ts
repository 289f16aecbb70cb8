// Turns sources into the manifests and environments of a first tazuna.yaml.
import { groupBy } from '../../base/group-by.ts';
import { reserveName, slugOf } from '../resolve/names.ts';
import { MANIFEST_FILE } from '../resolve/paths.ts';
import {
  ENVIRONMENT_FOLDER,
  environmentAt,
  environmentOf,
  environmentsByWord,
  namesEnvironment,
} from './environments.ts';
import { type FoundSource, type FoundValues, valuesPath } from './found-source.ts';

/** Folder names too generic for a manifest, whose name also becomes that of the release and its objects. */
const CHART_FOLDER = /^(charts?|helm|helm-charts?|deploy|k8s|kubernetes)$/;
/** Short enough for a Helm release, with a suffix. */
const MAX_NAME_LENGTH = 48;

/** A path as `before + word + after`, and the environment that the word stands for. */
export interface EnvironmentPath extends FoundValues {
  environment: string;
}

export interface StarterManifest {
  name: string;
  type: FoundSource['type'];
  namespace?: string;
  gitopsAnnotations?: boolean;
  /** One path for all environments, or one for each environment that has this source. */
  path: string | EnvironmentPath[];
  /** A chart's values files. */
  values: EnvironmentPath[];
}

export interface Layout {
  projectWord: string;
  environments: string[];
  manifests: StarterManifest[];
  /** Values files that no environment reads. */
  unusedValues: string[];
}

function shortName(text: string): string {
  return slugOf(slugOf(text).slice(0, MAX_NAME_LENGTH));
}

/** The name of the source's manifest, unless another has taken it. */
export function nameOf(source: FoundSource, projectWord: string): string {
  const at = environmentAt(source);
  const generic = source.type === 'helm' ? [ENVIRONMENT_FOLDER, CHART_FOLDER] : [ENVIRONMENT_FOLDER];
  const distinctive = source.path
    .replace(MANIFEST_FILE, '')
    .split('/')
    .findLast((segment, index) => index !== at && !generic.some((word) => word.test(segment)));
  return shortName(distinctive ?? '') || shortName(projectWord) || 'app';
}

/** The path split around its environment's name, if it has one. */
function splitPath(source: FoundSource): FoundValues | undefined {
  const [word, at, segments] = [environmentOf(source), environmentAt(source), source.path.split('/')];
  if (!word) return undefined;
  return {
    before: ['.', ...segments.slice(0, at), ''].join('/'),
    word,
    after: ['', ...segments.slice(at + 1)].join('/'),
  };
}

/** A manifest that is the same in every environment. */
export function plainManifest(
  { type, path, namespace, gitopsAnnotations }: FoundSource,
  name: string,
): StarterManifest {
  return { name, type, namespace, gitopsAnnotations, path: path === '.' ? '.' : `./${path}`, values: [] };
}

/** Sources whose paths differ only in an environment's name become one manifest. */
export function layOut(sources: FoundSource[], projectWord: string): Layout {
  const groups = [
    ...groupBy(sources, (source) => {
      const { before, after } = splitPath(source) ?? { before: source.path };
      return JSON.stringify([source.type, before, after]);
    }).values(),
  ].map((alike) => ({
    alike,
    paths: alike.flatMap((source) => splitPath(source) ?? []),
    values: alike.flatMap(({ values = [] }) => values),
  }));
  const byWord = environmentsByWord(
    groups.map(({ paths, values }) => [...paths, ...values.filter(namesEnvironment)].map(({ word }) => word)),
  );
  // With a single environment there is nothing to choose.
  if (new Set(byWord.values()).size < 2) byWord.clear();
  const ofEnvironments = (paths: FoundValues[]): EnvironmentPath[] =>
    paths.flatMap((path) => {
      const environment = byWord.get(path.word);
      return environment ? { ...path, environment } : [];
    });
  const taken = new Set<string>();
  const manifests = groups.flatMap(({ alike, paths, values }) => {
    const source = alike.find(({ namespace }) => namespace) ?? alike[0];
    if (!source) return [];
    const gitopsAnnotations = alike.some((each) => each.gitopsAnnotations) || undefined;
    const manifest = plainManifest({ ...source, gitopsAnnotations }, reserveName(nameOf(source, projectWord), taken));
    const own = ofEnvironments(paths);
    return { ...manifest, path: own.length > 0 ? own : manifest.path, values: ofEnvironments(values) };
  });
  const unusedValues = groups.flatMap(({ values }) => values.filter(({ word }) => !byWord.has(word)).map(valuesPath));
  return { projectWord, environments: [...new Set(byWord.values())].sort(), manifests, unusedValues };
}
