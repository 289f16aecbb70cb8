// Gives a project's files the values of its Terraform states. Loaded only for a file that mentions them.
import { isEqual, uniqBy } from 'es-toolkit';
import { TazunaError } from '../../base/errors.ts';
import { type StateRun, TerraformStates } from '../../tfstate/states.ts';
import { Findings } from '../reader/findings.ts';
import { SchemaReader } from '../reader/schema-reader.ts';
import type { SourceFile } from '../reader/source-file.ts';
import { parseYamlTree, type YamlNode } from '../reader/yaml-tree.ts';
import { checkStateReferences, resolveBackends } from '../resolve/tfstates.ts';
import { rootFileSchema, type SpecInput } from '../schema/file.ts';
import type { ManifestInput } from '../schema/manifest.ts';
import { renderTemplate } from '../template/render.ts';
import type { Vars } from '../template/syntax.ts';
import { findVars, UNKNOWN_VAR } from '../vars.ts';
import { TemplateFunctions } from './functions.ts';
import { UNREAD } from './tokens.ts';
import { noteUnread, type UnreadValues } from './unread.ts';

export interface StateOptions {
  /** Without it, no state is read. */
  run?: StateRun;
  /** Whether the command renders. Only then is it an error that the state lacks a value. */
  requirePaths?: boolean;
}

export interface ProjectStates {
  /** Absent if the project declares none. */
  states?: TerraformStates;
  /** Set if the project itself is uncertain without the values that could not be read. */
  unread?: TazunaError;
  /** Why a manifest cannot be rendered. */
  unreadEntries: ReadonlyMap<ManifestInput, TazunaError>;
}

export class StateReader {
  readonly functions = new TemplateFunctions();
  readonly #unread: UnreadValues = { entries: new Map() };
  readonly #reported = new Set<string>();
  #directory = '';
  readonly #environment: string;
  readonly #options: StateOptions;

  constructor(environment: string, options: StateOptions) {
    this.#environment = environment;
    this.#options = options;
    this.functions.states = new TerraformStates(new Map(), undefined);
  }

  /** Finds `spec.tfstates` by running the root file without any state. */
  declare(root: SourceFile, directory: string): void {
    this.#directory = directory;
    this.functions.states = undefined;
    const ignored = new Findings();
    const vars = { ...findVars(root, this.#environment, ignored, this.functions), fallback: UNKNOWN_VAR };
    const output = renderTemplate(root, this.#environment, ignored, vars, this.functions);
    const tree = output && parseYamlTree(output, ignored, this.functions.tokens);
    const file = tree && new SchemaReader(ignored, { guarded: false }).read(rootFileSchema, tree);
    const isKnown = (input: object): boolean => ![UNREAD, UNKNOWN_VAR].some((it) => JSON.stringify(input).includes(it));
    const backends = resolveBackends((file?.spec?.tfstates ?? []).filter(isKnown), this.#directory, ignored);
    // If the file is faulty, no state is known. The real run then reports that fault, and no undeclared state.
    this.functions.states = file && new TerraformStates(backends, this.#options.run);
  }

  /** Loads the states that a template calls for. One value may decide whether another is read, so it runs it again. */
  async load(runTemplate: () => void): Promise<void> {
    const { functions } = this;
    for (;;) {
      functions.outcome = { failures: [] };
      runTemplate();
      const { wanted } = functions.outcome;
      if (!wanted || !functions.states) return;
      const state = await functions.states.load(wanted).catch((error: unknown) => {
        if (error instanceof TazunaError && error.code !== 'cancelled') return error;
        throw error;
      });
      functions.loaded.set(wanted, state);
    }
  }

  /** Runs the template for good, and reports the calls that gave no value. */
  parse(written: SourceFile, vars: Vars | undefined, findings: Findings): { source?: SourceFile; tree?: YamlNode } {
    const { functions } = this;
    // The var may be one of a map that could not be read.
    const unread = this.#unread.project ?? functions.outcome.failures[0]?.error;
    const fallback = vars?.fallback ?? (unread && functions.tokens.add({ text: UNREAD, unread }));
    functions.outcome = { failures: [] };
    const source = renderTemplate(written, this.#environment, findings, vars && { ...vars, fallback }, functions);
    const tree = source && parseYamlTree(source, findings, functions.tokens);
    const { failures, guessed } = functions.outcome;
    for (const { error, offset, isMistake } of uniqBy(failures, (failure) => failure.error.message)) {
      const isError = isMistake || (this.#options.requirePaths && error.code !== 'secret');
      // A caller that reads no state needs no warning that none was read.
      if (!isError && (!this.#options.run || this.#reported.has(error.message))) continue;
      this.#reported.add(error.message);
      findings.add(isError ? 'error' : 'warning', { source: written, offset }, error.message, error.remedy);
    }
    this.#unread.project ??= guessed;
    if (tree) noteUnread(tree, this.#environment, this.#unread);
    return { source, tree };
  }

  /** Checks the declarations and what refers to them, once every file is read. */
  finish(spec: SpecInput, entries: ManifestInput[], findings: Findings): ProjectStates {
    const backends = resolveBackends(spec.tfstates ?? [], this.#directory, findings);
    const states = this.functions.states ?? new TerraformStates(new Map(), undefined);
    if (!isEqual(backends, states.backends)) {
      const remedy = 'Write it out, or use .Environment and vars that read no state.';
      findings.error([spec, 'tfstates'], 'spec.tfstates depends on a value from a Terraform state', remedy);
    }
    checkStateReferences(spec, entries, findings);
    const unreadEntries = new Map<ManifestInput, TazunaError>();
    for (const entry of entries) {
      const place = findings.placeOf([entry]);
      const error = place && this.#unread.entries.get(place);
      // A manifest without a name is named after its path or chart.
      if (!entry.name && `${entry.path}${entry.helm?.chart}`.includes(UNREAD)) this.#unread.project ??= error;
      if (error) unreadEntries.set(entry, error);
    }
    const unread = this.#unread.project ?? (this.#options.requirePaths ? this.#unread.deploys : undefined);
    return { states: backends.size > 0 ? states : undefined, unread, unreadEntries };
  }
}
