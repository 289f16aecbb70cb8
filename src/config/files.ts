// Reads the root file and its includes: runs each as a template, parses its YAML and checks it by the schema.
import { dirname, join, posix } from 'node:path';
import type * as z from 'zod/mini';
import type { BlankFile } from './project.ts';
import { Findings, type Where } from './reader/findings.ts';
import { readSource } from './reader/read-source.ts';
import { SchemaReader } from './reader/schema-reader.ts';
import type { SourceFile } from './reader/source-file.ts';
import { parseYamlTree, type YamlNode } from './reader/yaml-tree.ts';
import { includedFileSchema, rootFileSchema, type SpecInput } from './schema/file.ts';
import type { ManifestInput } from './schema/manifest.ts';
import { renderTemplate } from './template/render.ts';
import type { Vars } from './template/syntax.ts';
import type { ProjectStates, StateOptions, StateReader } from './tfstate/state-reader.ts';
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
  /** Absent if no file mentions Terraform state. */
  terraform?: ProjectStates;
}

interface ReadOptions extends StateOptions {
  /** For callers that need only the file's outline, before an environment is chosen. */
  allowUnknownVars?: boolean;
  preview?: string;
}

class FileReader {
  complete = true;
  readonly includeOf = new Map<ManifestInput, string>();
  readonly blankFiles: BlankFile[] = [];
  vars: Vars | undefined;
  state: StateReader | undefined;
  readonly #environment: string;
  readonly #options: ReadOptions;
  readonly #findings: Findings;
  readonly #fallback: string | undefined;
  #includes = 0;
  #characters = 0;

  constructor(environment: string, findings: Findings, options: ReadOptions) {
    this.#options = options;
    this.#fallback = options.allowUnknownVars ? UNKNOWN_VAR : undefined;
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
    const written = await this.#readSource(path, reference);
    if (written) await this.#loadStates(written, included ? undefined : path);
    if (written && !included) this.vars = this.#rootVars(written, findings);
    const { source, tree } = written ? this.#parse(written) : {};
    this.#characters += Math.max(written?.text.length ?? 0, source?.yaml.length ?? 0);
    const file = tree && new SchemaReader(findings, { guarded: true }).read(schema, tree);
    if (!written || !file || file.spec?.manifests) return file;
    // The file has entries, but its template drops them all for this environment. That is not a blank file.
    if (written.text !== source?.yaml && ENTRY_LINE.test(written.text)) return file;
    this.blankFiles.push({ name: written.name, include });
    const remedy = 'If it is meant to list nothing, write "spec: { manifests: [] }" in it.';
    if (reference) findings.warn(reference, `${written.name} has no spec.manifests`, remedy);
    return file;
  }

  async #readSource(path: string, reference?: Where): Promise<SourceFile | undefined> {
    const source = await readSource(path, this.#findings, reference);
    return source && { ...source, preview: this.#options.preview };
  }

  #rootVars(root: SourceFile, findings: Findings): Vars | undefined {
    if (!root.text.includes('.Vars')) return undefined;
    return { fallback: this.#fallback, ...findVars(root, this.#environment, findings, this.state?.functions) };
  }

  /** `rootPath` is given for the root file, which declares the states. */
  async #loadStates(written: SourceFile, rootPath: string | undefined): Promise<void> {
    if (!this.state && /tfstate/i.test(written.text)) {
      const { StateReader } = await import('./tfstate/state-reader.ts');
      this.state = new StateReader(this.#environment, this.#options);
      if (rootPath) this.state.declare(written, dirname(rootPath));
    }
    await this.state?.load(() => {
      const vars = rootPath ? this.#rootVars(written, new Findings()) : this.vars;
      renderTemplate(written, this.#environment, new Findings(), vars, this.state?.functions);
    });
  }

  #parse(written: SourceFile): { source?: SourceFile; tree?: YamlNode } {
    if (this.state) return this.state.parse(written, this.vars, this.#findings);
    const source = renderTemplate(written, this.#environment, this.#findings, this.vars);
    return { source, tree: source && parseYamlTree(source, this.#findings) };
  }

  /** Gives the includes the root file's vars. */
  useVarsOf(spec: SpecInput): void {
    this.vars = { ...varsOf(spec, this.#environment, this.state?.functions), fallback: this.#fallback };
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

/** `file` is absolute. Returns undefined, with an error in `findings`, when nothing more can be checked. */
export async function readProjectFiles(
  file: string,
  environment: string,
  findings: Findings,
  options: ReadOptions = {},
): Promise<ProjectFiles | undefined> {
  const reader = new FileReader(environment, findings, options);
  const root = await reader.read(rootFileSchema, file);
  if (!root) return undefined;
  const { spec = {} } = root;
  reportCircularVars(spec, environment, findings);
  reader.useVarsOf(spec);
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
  const { includeOf: includes, blankFiles } = reader;
  const terraform = reader.state?.finish(spec, entries, findings);
  const complete = reader.complete && !terraform?.unread;
  return { name, movedFrom: [movedFrom].flat(), spec, entries, includes, blankFiles, complete, terraform };
}
