// Lists the local files that kustomize reads, by the fields that name them.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt, sum } from 'es-toolkit';
import { isMap, type Json, mapsAt, stringAt } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { KUSTOMIZATION_FILES, statOf } from '../resolve/paths.ts';

const PATH_FIELD =
  /^(?:resources|bases|components|crds|configurations|patchesStrategicMerge|paths?|files|envs?|targetFilePath|valuesFile|additionalValuesFiles)$/i;
/** These name the settings of plugins, which for a built-in plugin may name further files. */
const PLUGIN_FIELD = /^(?:generators|transformers|validators)$/i;
/** The content of these ends up in the output. */
const OUTPUT_FIELD = /^(?:resources|bases|components|files|envs?)$/i;
const FREE_FORM_FIELD = /^(?:(?:common)?(?:labels|annotations)|valuesInline|fieldSpecs|metadata)$/i;

export interface KustomizationFiles {
  /** Without symbolic links in their paths. */
  files: Set<string>;
  /** The real path of each file or folder that is named through a symbolic link. */
  links: Map<string, string>;
  /** The size of the resources and of the generators' files, each counted as often as it is used. */
  outputBytes: number;
}

/** kustomize itself reports a file that cannot be read or parsed. */
function documentsIn(read: () => string): Json[] {
  return attempt(() => parseYamlDocuments(read(), ''))[1] ?? [];
}

function pathsIn(value: Json | undefined, field: string): { name: string; field: string; isPlugin: boolean }[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, field));
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, child]) => (FREE_FORM_FIELD.test(key) ? [] : pathsIn(child, key)));
  }
  const isPlugin = PLUGIN_FIELD.test(field);
  if (typeof value !== 'string' || !(isPlugin || PATH_FIELD.test(field))) return [];
  // A generator's file may be given as `key=path`.
  return [{ name: /^files$/i.test(field) ? value.replace(/^.*?=/, '') : value, field, isPlugin }];
}

/** kustomize reads the default values of a local chart itself. */
function chartDefaults(kustomization: Json): string[] {
  const home = stringAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts';
  return mapsAt(kustomization, 'helmCharts').flatMap(({ name, version }) =>
    [`${name}`, `${name}-${version}/${name}`].map((chart) => join(home, chart, 'values.yaml')),
  );
}

function isBuiltIn(document: Json): boolean {
  return stringAt(document, 'apiVersion') === 'builtin';
}

/** The files of the kustomization in `folder`, through all its bases and components. */
export function kustomizationFiles(folder: string): KustomizationFiles {
  const found = { files: new Set<string>(), links: new Map<string, string>() };
  /** By real path. `follow` and `visit` return such a size. */
  const outputBytes = new Map<string, number>();
  const follow = (documents: Json[], root: string, forPlugins: boolean): number => {
    const sizes = pathsIn(documents, '').map(({ name, field, isPlugin }) => {
      if (isPlugin && name.includes('\n')) return follow(documentsIn(() => name).filter(isBuiltIn), root, false);
      const bytes = visit(resolve(root, name), root, isPlugin || forPlugins);
      return OUTPUT_FIELD.test(field) ? bytes : 0;
    });
    for (const name of documents.flatMap(chartDefaults)) visit(resolve(root, name), root, false);
    return sum(sizes);
  };
  // `root` is the folder of the kustomization that names `path`.
  const read = (path: string, real: string, root: string, isPlugin: boolean): number => {
    const stats = statOf(real);
    if (stats?.isDirectory()) return sum(KUSTOMIZATION_FILES.map((name) => visit(join(real, name), real, isPlugin)));
    found.files.add(real);
    const documents = (): Json[] => documentsIn(() => readFileSync(real, 'utf8'));
    if (KUSTOMIZATION_FILES.includes(basename(path))) return follow(documents(), dirname(path), isPlugin);
    return isPlugin ? follow(documents().filter(isBuiltIn), root, false) : (stats?.size ?? 0);
  };
  const visit = (path: string, root: string, isPlugin: boolean): number => {
    const [, real] = attempt(() => realpathSync.native(path));
    if (!real) return 0;
    if (real !== path) found.links.set(path, real);
    if (!outputBytes.has(real)) {
      // The entry ends a cycle.
      outputBytes.set(real, 0);
      outputBytes.set(real, read(path, real, root, isPlugin));
    }
    return outputBytes.get(real) ?? 0;
  };
  return { ...found, outputBytes: visit(folder, folder, false) };
}
