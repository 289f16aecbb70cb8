// Reads plain manifests from a file or a folder, like `kubectl apply --recursive --filename`.
import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { dig, isMap, type Json, stringAt } from '../base/json.ts';
import { readTextFile } from '../base/system/text.ts';
import { parseLocatedDocuments } from '../base/yaml/parse.ts';
import type { YamlOptions } from '../config/manifest.ts';
import { statOf } from '../config/resolve/paths.ts';
import type { KubeObject } from '../objects/object.ts';
import type { Rendered } from '../objects/rendered.ts';
import { decryptSopsFile } from '../secrets/files/sops.ts';
import { needsDecryption } from '../secrets/sops.ts';
import { normalise, objectsOf } from './output/stream.ts';
import type { RenderContext } from './render-context.ts';
import { listFiles, shown } from './yaml-files.ts';

interface LocatedObject {
  object: KubeObject;
  /** `file:line` of its document. */
  where: string;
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
