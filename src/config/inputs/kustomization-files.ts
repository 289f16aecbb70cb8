// Lists the local files that kustomize reads, by the fields that name them.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from 'es-toolkit';
import { isMap, type Json, mapsAt, stringAt } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { KUSTOMIZATION_FILES, statOf } from '../resolve/paths.ts';

const PATH_FIELD =
  /^(?:resources|bases|components|crds|configurations|patchesStrategicMerge|paths?|files|envs?|targetFilePath|valuesFile|additionalValuesFiles)$/i;
/** These name the settings of plugins, which for a built-in plugin may name further files. */
const PLUGIN_FIELD = /^(?:generators|transformers|validators)$/i;
const FREE_FORM_FIELD = /^(?:(?:common)?(?:labels|annotations)|valuesInline|fieldSpecs|metadata)$/i;

export interface KustomizationFiles {
  /** Without symbolic links in their paths. */
  files: Set<string>;
  /** The real path of each file or folder that is named through a symbolic link. */
  links: Map<string, string>;
}

/** kustomize itself reports a file that cannot be read or parsed. */
function documentsIn(read: () => string): Json[] {
  return attempt(() => parseYamlDocuments(read(), ''))[1] ?? [];
}

function pathsIn(value: Json | undefined, field: string): { name: string; isPlugin: boolean }[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, field));
  if (isMap(value)) {
    return Object.entries(value).flatMap(([key, child]) => (FREE_FORM_FIELD.test(key) ? [] : pathsIn(child, key)));
  }
  const isPlugin = PLUGIN_FIELD.test(field);
  if (typeof value !== 'string' || !(isPlugin || PATH_FIELD.test(field))) return [];
  // A generator's file may be given as `key=path`.
  return [{ name: /^files$/i.test(field) ? value.replace(/^.*?=/, '') : value, isPlugin }];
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
  const found: KustomizationFiles = { files: new Set(), links: new Map() };
  const visited = new Set<string>();
  const follow = (documents: Json[], root: string, forPlugins: boolean): void => {
    for (const { name, isPlugin } of pathsIn(documents, '')) {
      if (isPlugin && name.includes('\n')) follow(documentsIn(() => name).filter(isBuiltIn), root, false);
      else visit(resolve(root, name), root, isPlugin || forPlugins);
    }
    for (const name of documents.flatMap(chartDefaults)) visit(resolve(root, name), root, false);
  };
  // `root` is the folder of the kustomization that names `path`.
  const visit = (path: string, root: string, isPlugin: boolean): void => {
    const [, real] = attempt(() => realpathSync.native(path));
    if (!real) return;
    if (real !== path) found.links.set(path, real);
    if (visited.has(real)) return;
    visited.add(real);
    if (statOf(real)?.isDirectory()) {
      for (const name of KUSTOMIZATION_FILES) visit(join(real, name), real, isPlugin);
      return;
    }
    found.files.add(real);
    const documents = (): Json[] => documentsIn(() => readFileSync(real, 'utf8'));
    if (KUSTOMIZATION_FILES.includes(basename(path))) follow(documents(), dirname(path), isPlugin);
    else if (isPlugin) follow(documents().filter(isBuiltIn), root, false);
  };
  visit(folder, folder, false);
  return found;
}
