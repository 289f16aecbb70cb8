// What distinguishes this step's comments and commit status from those of other steps.

import { createHash } from 'node:crypto';
import { attempt } from 'es-toolkit';
import { isMap, type Json } from '../../base/json.ts';
import { FINGERPRINT_LENGTH } from '../../contract/review.ts';
import { repositoryPath } from './files.ts';
import { type Inputs, isFleet } from './inputs.ts';

export interface Identity {
  /** Hash of the file, environment and selection. With the cluster's target ID, it names a comment. */
  slot: string;
  /** Hash of the step and its matrix entry. It finds the comment when a failure keeps the cluster unknown. */
  step: string;
  /**
   * Such as `production, tokyo`, or empty. It comes from the inputs alone, so a failed run has the same status name.
   */
  label: string;
  /** The parts of `label` that come only from a matrix with several variables. They may not name the cluster. */
  matrixValues: string[];
}

const LONGEST_LABEL = 200;

export function shortHash(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, FINGERPRINT_LENGTH);
}

function valuesIn(value: Json | undefined): string[] {
  if (value === null || value === undefined) return [];
  return isMap(value) || Array.isArray(value) ? Object.values(value).flatMap(valuesIn) : [String(value)];
}

/** The values of a matrix entry, or the text as it is. */
function instanceNames(instance = 'null'): string[] {
  const [notJson, parsed] = attempt((): Json => JSON.parse(instance));
  return notJson ? [instance] : valuesIn(parsed);
}

export function identityOf(
  inputs: Pick<
    Inputs,
    'file' | 'filePatterns' | 'environment' | 'environments' | 'tags' | 'only' | 'context' | 'instance'
  >,
  step: string[],
): Identity {
  const { filePatterns, environments } = inputs;
  const file = repositoryPath(inputs.file);
  const files = filePatterns.length > 0 ? filePatterns : [file].filter((path) => path !== 'tazuna.yaml');
  const [tags, only] = [inputs.tags.toSorted(), inputs.only.toSorted()];
  const instance = instanceNames(inputs.instance);
  const given = [...files, inputs.environment, ...environments, ...tags, ...only, inputs.context];
  const selection = [inputs.environment ?? '', tags, only];
  const distinct = [...new Set(instance.filter(Boolean))];
  const label = [...new Set([...given, ...instance].filter(Boolean))].join(', ');
  return {
    slot: shortHash(isFleet(inputs) ? [files.toSorted(), environments.toSorted(), ...selection] : [file, ...selection]),
    step: shortHash([step, inputs.context ?? '', instance]),
    label: label.length > LONGEST_LABEL ? shortHash(label) : label,
    matrixValues: distinct.length > 1 ? distinct.filter((value) => !given.includes(value)) : [],
  };
}
