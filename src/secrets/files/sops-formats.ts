// Reads the five file formats of SOPS as data, and tells which of a file's values were encrypted.
import { isUtf8 } from 'node:buffer';
import { attempt } from 'es-toolkit';
import { TazunaError } from '../../base/errors.ts';
import { dig, isMap, type Json, type JsonMap, mapAt, parseJson, parseJsonMap } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { scalarsOf } from '../redaction/sensitive-fields.ts';

export type SopsFormat = 'yaml' | 'json' | 'dotenv' | 'ini' | 'binary';

/** A section's heading, or a key with a value that may be quoted over several lines. */
const INI_ENTRY = /^\[(.*)\]$|^([^#;=\n]+?) *= *(?:"""([\s\S]*?)"""|`([^`]*)`|(.*))$/gm;

/** Goes by the content, since names such as `secret.yaml.enc` say little. A binary file is JSON with only `data`. */
export function formatOf(encrypted: string, path: string): SopsFormat {
  const json = parseJsonMap(encrypted);
  if (json) {
    const isWrapped = typeof json.data === 'string' && Object.keys(json).length === 2;
    return isWrapped && !path.endsWith('.json') ? 'binary' : 'json';
  }
  if (/^sops_mac=/m.test(encrypted)) return 'dotenv';
  return /^\[sops\]$/m.test(encrypted) ? 'ini' : 'yaml';
}

function parseDotenv(text: string): JsonMap {
  const lines = [...text.matchAll(/^([^#=\n][^=\n]*)=(.*)$/gm)];
  return Object.fromEntries(lines.map(([, key, value = '']) => [key, value.replaceAll('\\n', '\n')]));
}

function parseIni(text: string): JsonMap {
  const sections = new Map<string, JsonMap>();
  let section = 'DEFAULT';
  for (const [, heading, key, ...values] of text.matchAll(INI_ENTRY)) {
    section = heading ?? section;
    if (key) sections.set(section, { ...sections.get(section), [key]: values.join('') });
  }
  return Object.fromEntries(sections);
}

const PARSERS: Record<SopsFormat, (bytes: Buffer) => Json[]> = {
  yaml: (bytes) => parseYamlDocuments(bytes.toString(), '').filter((document) => document !== null),
  json: (bytes) => [parseJson(bytes.toString())],
  dotenv: (bytes) => [parseDotenv(bytes.toString())],
  ini: (bytes) => [parseIni(bytes.toString())],
  binary: (bytes) => [{ data: bytes.toString(isUtf8(bytes) ? 'utf8' : 'base64') }],
};

/** The parser's own error is dropped, because it may quote values that are not registered yet. */
export function documentsOf(bytes: Buffer, format: SopsFormat, name: string): Json[] {
  const [, documents] = attempt(() => PARSERS[format](bytes));
  if (documents) return documents;
  throw new TazunaError('secret', `${name} is SOPS-encrypted, and its content is not valid ${format}.`, {
    remedy: 'Correct it with `sops edit`.',
  });
}

/** The scalars of a value that sops did not encrypt. */
function readableIn(encrypted: Json | undefined): string[] {
  return scalarsOf(encrypted).filter((value) => !value.startsWith('ENC[AES256_GCM,'));
}

/** Lists are compared as a whole, because sops stores a comment in a list as one more item. */
function encryptedValues(before: Json | undefined, after: Json | undefined): string[] {
  if (isMap(after)) return Object.entries(after).flatMap(([key, value]) => encryptedValues(dig(before, key), value));
  const readable = new Set(readableIn(before));
  return scalarsOf(after).filter((value) => !readable.has(value));
}

/** A plan must name each object, so the fields that identify one are no secrets even if they were encrypted. */
function withoutIdentity(document: Json): Json {
  if (!isMap(document) || !document.apiVersion || !document.kind) return document;
  const metadata = { ...mapAt(document, 'metadata'), name: null, namespace: null };
  return { ...document, apiVersion: null, kind: null, metadata, ...(document.kind === 'Secret' && { type: null }) };
}

/** The values of the decrypted documents that are ciphertext in the encrypted ones. */
export function secretsOf(encrypted: Json[], decrypted: Json[]): string[] {
  // A document that holds only comments has nothing but the `sops` field before, and is empty after.
  const hasContent = (document: Json): boolean =>
    isMap(document) && Object.keys(document).some((key) => key !== 'sops');
  const before = encrypted.filter(hasContent);
  return decrypted
    .filter(hasContent)
    .flatMap((document, index) => encryptedValues(before[index], withoutIdentity(document)));
}
