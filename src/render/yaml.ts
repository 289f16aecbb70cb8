// Reads plain manifests from a file or a folder, like `kubectl apply --recursive --filename`.
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { dig, isMap, type Json, stringAt } from '../base/json.ts';
import { readTextFile } from '../base/system/text.ts';
import { parseLocatedDocuments } from '../base/yaml/parse.ts';
import type { YamlOptions } from '../config/manifest.ts';
import { folderTypeOf, MANIFEST_FILE, statOf } from '../config/resolve/paths.ts';
import type { KubeObject } from '../objects/object.ts';
import type { Rendered } from '../objects/rendered.ts';
import { decryptSopsFile } from '../secrets/files/sops.ts';
import { needsDecryption } from '../secrets/sops.ts';
import { normalise, objectsOf } from './output/stream.ts';
import type { RenderContext } from './render-context.ts';

const MAX_FILES = 5000;
const MAX_TOTAL_MIB = 64;

interface LocatedObject {
  object: KubeObject;
  /** `file:line` of its document. */
  where: string;
}

function shown(path: string): string {
  return relative('.', path) || '.';
}

/** Throws for the folder of another manifest type: its patches and templates would be deployed as whole objects. */
function refuseOtherType(folder: string, names: string[]): void {
  const type = folderTypeOf(names);
  if (!type) return;
  throw new TazunaError('render', `${shown(folder)} is a ${type} source, not plain YAML`, {
    remedy: `List it as a manifest of "type: ${type}", and keep it outside the path of this one.`,
  });
}

/** The manifest files under `folder`, by name. Hidden names are skipped, and links to folders are not followed. */
function* filesUnder(folder: string, warnings: string[]): Generator<string> {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
  refuseOtherType(
    folder,
    entries.map(({ name }) => name),
  );
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(path, warnings);
    else if (statOf(path)?.isDirectory()) warnings.push(`${shown(path)} is a link to a folder, so it is not read.`);
    else if (MANIFEST_FILE.test(entry.name)) yield path;
  }
}

/** Checks the limits before any file is read. */
export function listFiles(folder: string, warnings: string[]): string[] {
  const files: string[] = [];
  let bytes = 0;
  for (const file of filesUnder(folder, warnings)) {
    bytes += statOf(file)?.size ?? 0;
    if (files.push(file) <= MAX_FILES && bytes <= MAX_TOTAL_MIB * 2 ** 20) continue;
    throw new TazunaError('render', `${shown(folder)} passes the limit of ${MAX_FILES} files or ${MAX_TOTAL_MIB} MiB`, {
      remedy: 'Check that this is the right folder, or split it into several manifests.',
    });
  }
  if (files.length > 0) return files;
  throw new TazunaError('render', `${shown(folder)} has no .yaml, .yml or .json file`, {
    remedy: 'Correct the path, or remove the manifest.',
  });
}

/** One field is enough, so that an object with a misspelt field is an error and is not skipped. */
function resemblesObject(document: Json): boolean {
  if (Array.isArray(document)) return document.some(resemblesObject);
  return isMap(document) && Object.keys(document).some((key) => /^(apiVersion|kind|metadata)$/i.test(key.trim()));
}

function isProjectFile(document: Json | undefined): boolean {
  const [apiVersion, kind] = [stringAt(document, 'apiVersion'), stringAt(document, 'kind')];
  if (apiVersion) return apiVersion.startsWith('tazuna.pepabo.com/');
  return !kind && Array.isArray(dig(document, 'spec', 'manifests'));
}

/** The objects of one file. An empty file gives undefined, as does one in a folder that is no manifest. */
async function readObjects(
  file: string,
  inFolder: boolean,
  context: RenderContext,
): Promise<LocatedObject[] | undefined> {
  const stored = await readTextFile(file);
  const text = needsDecryption(stored)
    ? String((await decryptSopsFile({ path: file, text: stored }, context)).bytes)
    : stored;
  const located = parseLocatedDocuments(text, file).filter(({ document }) => document !== null);
  const documents = located.map(({ document }) => document);
  if (documents.length === 0) return undefined;
  if (inFolder && documents.every(isProjectFile)) return [];
  if (inFolder && !documents.some(resemblesObject)) return undefined;
  return located.flatMap(({ document, line }) => {
    const where = `${file}:${line}`;
    return objectsOf(document, `The document at ${where}`).map((object) => ({ object, where }));
  });
}

/** Normalises the object, and puts its place before each warning and error. */
function normaliseAt({ object, where }: LocatedObject, objects: KubeObject[]): string[] {
  try {
    return normalise(object, objects).map((warning) => `${where}: ${warning}`);
  } catch (cause) {
    if (!(cause instanceof TazunaError)) throw cause;
    throw new TazunaError(cause.code, `${where}: ${cause.message}`, { remedy: cause.remedy, cause });
  }
}

export async function renderYaml(
  path: string,
  { defaultNamespace }: YamlOptions,
  context: RenderContext,
): Promise<Rendered> {
  const warnings: string[] = [];
  const inFolder = statOf(path)?.isDirectory() === true;
  const located: LocatedObject[][] = [];
  const skipped: string[] = [];
  for (const file of (inFolder ? listFiles(path, warnings) : [path]).map(shown)) {
    const found = await readObjects(file, inFolder, context);
    if (found) located.push(found);
    else skipped.push(file);
  }
  if (skipped.length > 0)
    warnings.push(`These files hold no Kubernetes object, so they are skipped: ${enumerate(skipped)}.`);
  const objects = located.flat().map(({ object }) => object);
  return {
    warnings: [...warnings, ...located.flat().flatMap((each) => normaliseAt(each, objects))],
    objects: objects.map((object) => (defaultNamespace ? { object, defaultNamespace } : { object })),
    createNamespaces: [],
  };
}
