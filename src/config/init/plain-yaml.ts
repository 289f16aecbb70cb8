// Decides which plain manifests are one source: a whole folder where that is safe, and otherwise its parts.
import { join, posix } from 'node:path';
import { dig, type Json, mapsAt, stringAt } from '../../base/json.ts';
import { readTextFile } from '../../base/system/text.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { MANIFEST_FILE } from '../resolve/paths.ts';

/** The configuration of tools that imitate Kubernetes objects. */
const TOOL_API =
  /^(skaffold|kind\.x-k8s\.io|k3d\.io|eksctl\.io|backstage\.io|kuttl\.dev|kpt\.dev|kustomize\.config\.k8s\.io)\//;
const IGNORED_FILE = /^\.|\.md$|^LICENSE|^tazuna\.ya?ml$/;

/** The plain manifests of a file, or of a folder with all that is under it. */
export interface PlainYaml {
  /** The paths that would each be a source. */
  paths: string[];
  /** One key for each object. */
  objects: string[];
  /** Whether there are other files, such as source code. */
  mixed: boolean;
  /** Whether something here must not be read as part of a folder above it. */
  separate: boolean;
}

export const NO_PLAIN_YAML: PlainYaml = { paths: [], objects: [], mixed: false, separate: false };

function keysOf(document: Json): string[] {
  if (stringAt(document, 'kind')?.endsWith('List') && dig(document, 'items')) {
    return mapsAt(document, 'items').flatMap(keysOf);
  }
  const [kind, name] = [stringAt(document, 'kind'), stringAt(document, 'metadata', 'name')];
  const isObject = kind && name && stringAt(document, 'apiVersion');
  return isObject ? [`${kind}/${stringAt(document, 'metadata', 'namespace') ?? ''}/${name}`] : [];
}

export async function plainYamlOfFile(root: string, path: string): Promise<PlainYaml> {
  if (IGNORED_FILE.test(posix.basename(path))) return NO_PLAIN_YAML;
  const text = MANIFEST_FILE.test(path) ? await readTextFile(join(root, path)).catch(() => '') : '';
  if (!text.includes('apiVersion')) return { ...NO_PLAIN_YAML, mixed: true };
  try {
    const documents = parseYamlDocuments(text, path);
    const versions = documents.flatMap((document) => stringAt(document, 'apiVersion') ?? []);
    if (versions.some((version) => version.startsWith('tazuna.pepabo.com/'))) return NO_PLAIN_YAML;
    const objects = versions.some((version) => TOOL_API.test(version)) ? [] : documents.flatMap(keysOf);
    if (objects.length > 0) return { ...NO_PLAIN_YAML, paths: [path], objects };
    return { ...NO_PLAIN_YAML, mixed: true, separate: versions.length > 0 };
  } catch {
    // The file is still a source, and rendering reports the fault.
    return { ...NO_PLAIN_YAML, paths: [path] };
  }
}

/** Joins what a folder's files and subfolders hold. */
export function plainYamlOfFolder(path: string, files: PlainYaml[], folders: PlainYaml[]): PlainYaml {
  const parts = [...files, ...folders];
  const objects = parts.flatMap((part) => part.objects);
  const mixed = parts.some((part) => part.mixed);
  // Parts that define the same object cannot be deployed together.
  const separate = parts.some((part) => part.separate) || new Set(objects).size < objects.length;
  const paths = parts.flatMap((part) => part.paths);
  const hasOwn = files.some((file) => file.paths.length > 0);
  const isWhole = path === '.' ? hasOwn && !mixed : hasOwn || (paths.length > 1 && !mixed);
  return { paths: isWhole && !separate ? [path] : paths, objects, mixed, separate };
}
