// Finds the value at an address. An error lists the names that exist, and never a value.
import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import { suggestion } from '../base/nearest.ts';
import { type Address, addressText, type Step } from './address.ts';
import type { Instance, StateFile } from './state-file.ts';
import { isStateMap, leafTexts, type StateValue } from './value.ts';

export interface Found {
  value: StateValue;
  /** The text of each string, number and boolean in the value that is sensitive. */
  secrets: string[];
}

/** An output or a resource instance, with the parts of it that the state marks as sensitive. */
interface Root {
  address: string;
  value: StateValue;
  sensitive: StateValue[];
}

const MOST_NAMES = 20;

function missing(fault: string, noun: string, names: string[], wanted?: string): TazunaError {
  const hint = wanted === undefined ? '' : suggestion(wanted, names);
  const remedy = names.length > 0 ? `Its ${noun}: ${enumerate(names.toSorted(), MOST_NAMES)}.` : `It has no ${noun}.`;
  return new TazunaError('config', fault, { remedy: remedy + hint });
}

function childOf(parent: StateValue | undefined, key: string): StateValue | undefined {
  if (Array.isArray(parent)) return /^\d+$/.test(key) ? parent[Number(key)] : undefined;
  return isStateMap(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
}

/** An attribute that may have any type is stored as its value and its type. */
function isDynamic(value: StateValue | undefined): boolean {
  return isStateMap(value) && Object.keys(value).sort().join() === 'type,value';
}

/** A sensitive path skips the `value` of a dynamic attribute. Where it leads nowhere, the last part reached counts. */
function markedBy(value: StateValue, [key, ...rest]: string[]): StateValue[] {
  const inner = isDynamic(value) ? childOf(value, 'value') : undefined;
  const child = key === undefined ? undefined : (childOf(inner, key) ?? childOf(value, key));
  if (child !== undefined) return markedBy(child, rest);
  // A map may have the keys `type` and `value` by chance, so both readings count.
  return inner === undefined ? [value] : [inner, value];
}

function sensitivePartsOf({ attributes = null, sensitive_attributes: paths }: Instance): StateValue[] {
  const keysOf = (path: NonNullable<typeof paths>[number]): string[] =>
    path.map(({ value }) => String(typeof value === 'object' ? value.value : value));
  return (paths ?? []).flatMap((path) => markedBy(attributes, keysOf(path)));
}

function instanceAt({ resources }: StateFile, resource: string, index: string | number | undefined): Root {
  const instances = resources.get(resource);
  if (!instances) throw missing(`there is no resource ${resource}`, 'resources', [...resources.keys()], resource);
  const named = (key: Instance['index_key']): string => resource + addressText(key == null ? [] : [{ index: key }]);
  const address = named(index);
  const matching = instances.filter(({ index_key: key }) => (key ?? undefined) === index);
  const current = matching.find(({ deposed }) => !deposed);
  if (current) return { address, value: current.attributes ?? null, sensitive: sensitivePartsOf(current) };
  if (matching.length > 0) {
    throw new TazunaError('config', `${address} has only a deposed object, which Terraform is about to destroy`, {
      remedy: 'Finish the Terraform apply that replaces it.',
    });
  }
  const others = instances.filter(({ deposed }) => !deposed).map(({ index_key: key }) => named(key));
  const needsIndex = index === undefined && others.length > 0;
  throw missing(needsIndex ? `${resource} needs an index` : `there is no instance ${address}`, 'instances', others);
}

function outputAt({ outputs }: StateFile, name: string): Root {
  const output = outputs.get(name);
  if (!output) throw missing(`there is no output ${name}`, 'outputs', [...outputs.keys()], name);
  return { address: `output.${name}`, value: output.value, sensitive: output.sensitive ? [output.value] : [] };
}

function noChild(parent: StateValue, at: string, step: Step, marked: Set<string>): TazunaError {
  const key = 'name' in step ? step.name : String(step.index);
  const fault = `${at} has no ${JSON.stringify(key)}`;
  const explained = (remedy: string): TazunaError => new TazunaError('config', fault, { remedy });
  if (isDynamic(parent)) return explained(`Its type is dynamic, so go on from ${at}.value.`);
  if (Array.isArray(parent)) return explained(`It is a list of ${parent.length} items. The first is ${at}[0].`);
  if (!isStateMap(parent)) return explained(`It is ${parent === null ? 'null' : 'a single value'}.`);
  const leaves = leafTexts(parent);
  return leaves.length > 0 && leaves.every((text) => marked.has(text))
    ? explained('It is sensitive, so its keys are not listed.')
    : missing(fault, 'keys', Object.keys(parent), key);
}

/**
 * A resource may copy a sensitive argument to an attribute without the mark, as `terraform_data` does to `output`.
 * So within one instance, a value is sensitive wherever it stands.
 */
export function lookUp(state: StateFile, address: Address): Found {
  const root =
    'output' in address ? outputAt(state, address.output) : instanceAt(state, address.resource, address.index);
  const marked = new Set(root.sensitive.flatMap(leafTexts));
  let { value, address: at } = root;
  for (const step of address.path) {
    const child = childOf(value, 'name' in step ? step.name : String(step.index));
    if (child === undefined) throw noChild(value, at, step, marked);
    value = child;
    at += ('name' in step ? '.' : '') + addressText([step]);
  }
  return { value, secrets: [...new Set(leafTexts(value))].filter((text) => marked.has(text)) };
}
