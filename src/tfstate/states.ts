// A project's Terraform states. Each is loaded on first use, once in a run.
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import type { SecretRegistry } from '../base/log.ts';
import { suggestion } from '../base/nearest.ts';
import { oncePerRun } from '../base/once-per-run.ts';
import { decodeText, readTextFile } from '../base/system/text.ts';
import { currentSpan, traced } from '../base/tracing.ts';
import { parseAddress } from './address.ts';
import { type Backend, MAX_STATE_BYTES } from './backend.ts';
import { type Found, lookUp } from './lookup.ts';
import { parseStateFile, type StateFile } from './state-file.ts';
import { valueText } from './value.ts';

export interface StateRun {
  redactor: SecretRegistry;
  signal: AbortSignal;
}

const loads = oncePerRun<StateFile>();

async function textOf(backend: Backend, signal: AbortSignal): Promise<string> {
  if (backend.type === 's3') return decodeText(await (await import('./s3.ts')).downloadState(backend, signal), 'it');
  if (existsSync(backend.path)) return readTextFile(relative('.', backend.path) || '.', MAX_STATE_BYTES);
  // An earlier step often writes the file, with credentials that a fork's run lacks.
  throw new TazunaError('secret', 'the file does not exist', {
    remedy: "Correct local.path, which starts from the root file's directory, or write the file in an earlier step.",
  });
}

function readState(name: string, backend: Backend, signal: AbortSignal): Promise<StateFile> {
  const attributes = { 'tfstate.source': name, 'tfstate.backend': backend.type };
  return traced({ name: 'TFState.Load', tracer: 'tazuna/tfstate', attributes }, async () => {
    const state = parseStateFile(await textOf(backend, signal));
    currentSpan()?.annotate({ 'tfstate.serial': state.serial, 'tfstate.terraform_version': state.writtenBy });
    return state;
  });
}

function within(subject: string, cause: unknown): unknown {
  if (!(cause instanceof TazunaError) || cause.code === 'cancelled') return cause;
  return new TazunaError(cause.code, `${subject}: ${cause.message}`, { remedy: cause.remedy, cause });
}

export function undeclaredState(name: string, declared: string[]): TazunaError {
  const hint = suggestion(name, declared) || (declared.length > 0 ? ` Declared: ${enumerate(declared)}.` : '');
  return new TazunaError('config', `there is no Terraform state "${name}"`, {
    remedy: `Add it to spec.tfstates in the root file.${hint}`,
  });
}

export class TerraformStates {
  readonly backends: ReadonlyMap<string, Backend>;
  /** The sensitive values that were read so far. The run's redactor knows each. */
  readonly secrets = new Set<string>();
  readonly #run: StateRun | undefined;

  /** Without a `run`, which would hide the secrets, no state is read. */
  constructor(backends: ReadonlyMap<string, Backend>, run: StateRun | undefined) {
    this.backends = backends;
    this.#run = run;
  }

  /** Rejects with the code `secret` if the run cannot get at the state, and `config` if what it gets is no state. */
  async load(name: string): Promise<StateFile> {
    const backend = this.backends.get(name);
    if (!backend) throw undeclaredState(name, [...this.backends.keys()]);
    if (!this.#run) throw new TazunaError('secret', `the Terraform state "${name}" was not read`);
    const { redactor, signal } = this.#run;
    const read = (): Promise<StateFile> => readState(name, backend, signal);
    return loads({ secrets: redactor, scratch: '' }, JSON.stringify(backend), read).catch((cause: unknown) => {
      const location = backend.type === 's3' ? `s3://${backend.bucket}/${backend.key}` : relative('.', backend.path);
      throw within(`the Terraform state "${name}" (${location}) cannot be read`, cause);
    });
  }

  /** Registers what is sensitive in the value, and the text of a list or map that holds any of it. */
  find(name: string, state: StateFile, address: string, { allowNull = false } = {}): Found {
    try {
      const found = lookUp(state, parseAddress(address));
      const { value, secrets } = found;
      if (value === null && !allowNull) {
        throw new TazunaError('config', `${address} is null`, { remedy: 'Give it a value in Terraform, and apply.' });
      }
      if (secrets.length > 0) for (const text of [...secrets, valueText(value)]) this.conceal(text);
      return found;
    } catch (cause) {
      throw within(`in the Terraform state "${name}"`, cause);
    }
  }

  conceal(text: string): void {
    this.secrets.add(text);
    this.#run?.redactor.add(text);
  }

  /** The value at an address, which is not null. `registry` also gets what is sensitive. */
  async read(name: string, address: string, registry: SecretRegistry): Promise<Found> {
    const found = this.find(name, await this.load(name), address);
    for (const secret of this.secrets) registry.add(secret);
    return found;
  }
}
