// Reads the root file and its includes: runs each as a template, parses its YAML and checks it by the schema.
import { dirname, join, posix } from 'node:path';
import type * as z from 'zod/mini';
import type { BlankFile } from './project.ts';
import type { Findings, Where } from './reader/findings.ts';
import { readSource } from './reader/read-source.ts';
import { SchemaReader } from './reader/schema-reader.ts';
import type { SourceFile } from './reader/source-file.ts';
import { parseYamlTree } from './reader/yaml-tree.ts';
import { includedFileSchema, rootFileSchema, type SpecInput } from './schema/file.ts';
import type { ManifestInput } from './schema/manifest.ts';
import { renderTemplate } from './template/render.ts';
import type { Vars } from './template/syntax.ts';
import { findVars, reportCircularVars, UNKNOWN_VAR, varsOf } from './vars.ts';

const MAX_INCLUDES = 1000;
const MAX_MANIFESTS = 2000;
const MAX_TOTAL_CHARACTERS = 2 ** 21;
/** Matches a line of an entry of `spec.manifests` that is not commented out. */
const ENTRY_LINE = /^[^#\n]*\b(type|includes)"?:/m;

export interface ProjectFiles {
  name?: string;
  movedFrom: string[];
  spec: SpecInput;
  /** With each `includes` entry replaced by what it includes. */
  entries: ManifestInput[];
  /** The included file that each entry came from. */
  includes: ReadonlyMap<ManifestInput, string>;
  blankFiles: BlankFile[];
  /** False when some included manifests could not be read. */
  complete: boolean;
}

class FileReader {
  complete = true;
  readonly includeOf = new Map<ManifestInput, string>();
  readonly blankFiles: BlankFile[] = [];
  /** Set by the root file, for its includes. */
  vars: Vars | undefined;
  readonly #environment: string;
  readonly #findings: Findings;
  readonly #fallback: string | undefined;
  #includes = 0;
  #characters = 0;

  constructor(environment: string, findings: Findings, fallback: string | undefined) {
    this.#fallback = fallback;
    this.#environment = environment;
    this.#findings = findings;
  }

  async read<T extends z.core.$ZodType<{ spec?: { manifests?: ManifestInput[] } }>>(
    schema: T,
    path: string,
    included?: { reference: Where; include: string },
  ): Promise<z.infer<T> | undefined> {
    const { reference, include } = included ?? {};
    const findings = this.#findings;
    const written = await readSource(path, findings, reference);
    if (written && !included && written.text.includes('.Vars')) this.vars = this.#rootVars(written);
    const source = written && renderTemplate(written, this.#environment, findings, this.vars);
    this.#characters += Math.max(written?.text.length ?? 0, source?.yaml.length ?? 0);
    const tree = source && parseYamlTree(source, findings);
    const file = tree && new SchemaReader(findings, { guarded: true }).read(schema, tree);
    if (!written || !file || file.spec?.manifests) return file;
    // The file has entries, but its template drops them all for this environment. That is not a blank file.
    if (written.text !== source.yaml && ENTRY_LINE.test(written.text)) return file;
    this.blankFiles.push({ name: written.name, include });
    const remedy = 'If it is meant to list nothing, write "spec: { manifests: [] }" in it.';
    if (reference) findings.warn(reference, `${written.name} has no spec.manifests`, remedy);
    return file;
  }

  #rootVars(root: SourceFile): Vars {
    return { fallback: this.#fallback, ...findVars(root, this.#environment, this.#findings) };
  }

  /** Replaces each `includes` entry by what it includes. Stops once there are too many manifests. */
  async expanded(written: ManifestInput[], directory: string): Promise<ManifestInput[]> {
    let entries: ManifestInput[] = [];
    for (const entry of written) {
      if (!entry.includes?.length) entries.push(entry);
      for (const include of entry.includes ?? []) {
        entries = entries.concat(await this.#included(include, directory));
        if (entries.length > MAX_MANIFESTS) return entries;
      }
    }
    return entries;
  }

  async #included(include: { path?: string }, directory: string): Promise<ManifestInput[]> {
    const where = [include, 'path'] as const;
    if (!include.path) return this.#refuse(where, 'an include has no "path"', 'Write "- path: ./other/tazuna.yaml".');
    if (++this.#includes > MAX_INCLUDES || this.#characters > MAX_TOTAL_CHARACTERS) {
      const message = `includes pass the limit of ${MAX_INCLUDES} files or ${MAX_TOTAL_CHARACTERS} characters`;
      return this.#refuse(where, message, 'Split the project.');
    }
    const path = posix.join('.', include.path);
    const file = await this.read(includedFileSchema, join(directory, path), { reference: where, include: path });
    this.complete &&= file !== undefined;
    return (file?.spec?.manifests ?? []).flatMap((entry) => {
      this.includeOf.set(entry, path);
      if (!entry.includes?.length) return [entry];
      return this.#refuse([entry, 'includes'], 'an included file cannot include', 'List these files in the root file.');
    });
  }

  #refuse(where: Where, message: string, remedy: string): [] {
    this.#findings.error(where, message, remedy);
    this.complete = false;
    return [];
  }
}

/**
 * `file` is absolute. Returns undefined, with an error in `findings`, when nothing more can be checked.
 * `allowUnknownVars` is for callers that need only the file's outline, before an environment is chosen.
 */
export async function readProjectFiles(
  file: string,
  environment: string,
  findings: Findings,
  { allowUnknownVars = false } = {},
): Promise<ProjectFiles | undefined> {
  const fallback = allowUnknownVars ? UNKNOWN_VAR : undefined;
  const reader = new FileReader(environment, findings, fallback);
  const root = await reader.read(rootFileSchema, file);
  if (!root) return undefined;
  const { spec = {} } = root;
  reportCircularVars(spec, environment, findings);
  reader.vars = { ...varsOf(spec, environment), fallback };
  const start = findings.placeOf([root]);
  if (!root.spec && start) {
    findings.warn([root, 'spec'], 'the file has no "spec"', 'List what to deploy under spec.manifests.');
    findings.remember(spec, start);
  }
  const entries = await reader.expanded(spec.manifests ?? [], dirname(file));
  if (entries.length > MAX_MANIFESTS) {
    findings.error([spec, 'manifests'], `more manifests than the limit of ${MAX_MANIFESTS}`, 'Split the project.');
    return undefined;
  }
  const { name, movedFrom = [] } = root.metadata ?? {};
  const { includeOf: includes, blankFiles, complete } = reader;
  return { name, movedFrom: [movedFrom].flat(), spec, entries, includes, blankFiles, complete };
}
