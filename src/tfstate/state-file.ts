// Version 4 of Terraform's state format, which OpenTofu writes too.
import { attempt } from 'es-toolkit';
import { parse } from 'lossless-json';
import * as z from 'zod/mini';
import { TazunaError } from '../base/errors.ts';
import { addressText, stepsOf } from './address.ts';
import { isStateMap, parseNumber, type StateValue } from './value.ts';

const key = z.union([z.string(), z.number()]);
const stateValue = z.custom<StateValue>();

const instanceSchema = z.object({
  index_key: z.nullish(key),
  /** Set on the old object of a replacement, which Terraform has yet to destroy. */
  deposed: z.nullish(z.string()),
  attributes: z.optional(stateValue),
  /** Each path's steps name an attribute, or hold a key together with its type. */
  sensitive_attributes: z.nullish(
    z.array(z.array(z.object({ value: z.union([key, z.object({ value: stateValue })]) }))),
  ),
});

const stateSchema = z.object({
  serial: z.optional(z.number()),
  terraform_version: z.optional(z.string()),
  outputs: z.nullish(z.record(z.string(), z.object({ value: stateValue, sensitive: z.nullish(z.boolean()) }))),
  resources: z.nullish(
    z.array(
      z.object({
        module: z.nullish(z.string()),
        mode: z.string(),
        type: z.string(),
        name: z.string(),
        instances: z.nullish(z.array(instanceSchema)),
      }),
    ),
  ),
});

export type Instance = z.infer<typeof instanceSchema>;

export interface StateFile {
  serial?: number;
  /** The version of Terraform or OpenTofu. */
  writtenBy?: string;
  outputs: ReadonlyMap<string, { value: StateValue; sensitive?: boolean | null }>;
  /** By the resource's address. */
  resources: ReadonlyMap<string, Instance[]>;
}

const PULL = 'Write a plain copy in an earlier step, with `tofu state pull` or `terraform state pull`, and read that.';

function refuse(fault: string, remedy: string): never {
  throw new TazunaError('config', fault, { remedy });
}

/** Throws unless the document is a state that can be read. No message quotes it, since it holds secrets. */
function checkFormat(document: StateValue | null, isBlank: boolean): void {
  if (isBlank) refuse('it is empty', 'Apply the Terraform configuration first. With a remote backend, read that.');
  if (!isStateMap(document)) refuse('it is not a JSON object', 'Check that it is the state, and that it is complete.');
  const { version, backend } = document;
  if ('encrypted_data' in document) refuse('OpenTofu encrypted it', PULL);
  if ('format_version' in document) refuse('it is the output of `show -json`, not a state', PULL);
  if (backend) refuse("it holds a backend's settings, not a state", 'Declare that backend in spec.tfstates instead.');
  if (typeof version !== 'number') refuse('it is not a Terraform state: it has no whole number as "version"', PULL);
  if (version !== 4) {
    refuse(
      `it has format version ${version}`,
      'Only version 4 is read. Terraform 0.12 and later and OpenTofu write it.',
    );
  }
}

export function parseStateFile(text: string): StateFile {
  const [, document] = attempt(() => parse(text, undefined, parseNumber) as StateValue);
  checkFormat(document, text.trim() === '');
  const { data, error } = z.safeParse(stateSchema, document);
  if (error) {
    throw new TazunaError('config', `its ${error.issues[0]?.path.join('.')} is not what Terraform writes`, {
      remedy: 'Check that it was not edited by hand.',
    });
  }
  const resources = (data.resources ?? []).map(({ module, mode, type, name, instances }): [string, Instance[]] => {
    const names = mode === 'data' ? ['data', type, name] : [type, name];
    const steps = [...(module ? stepsOf(module) : []), ...names.map((each) => ({ name: each }))];
    return [addressText(steps), instances ?? []];
  });
  const { serial, terraform_version: writtenBy } = data;
  return { serial, writtenBy, outputs: new Map(Object.entries(data.outputs ?? {})), resources: new Map(resources) };
}
