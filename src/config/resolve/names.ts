import { basename } from 'node:path';
import type { Findings } from '../reader/findings.ts';
import { describePlace, type Place } from '../reader/source-file.ts';
import type { ManifestInput } from '../schema/manifest.ts';

const NAME = /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/;
const MAX_NAME_LENGTH = 240;
/** Leaves room for a suffix that tells equal names apart. */
const MAX_SLUG_LENGTH = 230;

export interface NamedEntry {
  entry: ManifestInput;
  /** Valid and unique. It is derived where the entry's own name is not. */
  name: string;
}

/** `My_API` gives `my-api`. */
export function slugOf(text: string): string {
  const dashed = text.toLowerCase().replace(/[^a-z0-9-]/gu, '-');
  return dashed.slice(0, MAX_SLUG_LENGTH).replace(/^-+|-+$/g, '');
}

/** Returns the first of `name`, `name-2`, `name-3` that is not taken, and adds it to `taken`. */
export function reserveName(name: string, taken: Set<string>): string {
  let free = name;
  for (let count = 2; taken.has(free); count++) free = `${name}-${count}`;
  taken.add(free);
  return free;
}

function derivedName({ type = 'kustomize', path, helm }: ManifestInput): string {
  return slugOf(`${type}-${slugOf(basename(path || helm?.chart || ''))}`);
}

/** Why the `written` name cannot be used. `takenAt` is where an earlier entry has it. */
function faultOf(written: string, derived: string, takenAt: Place | undefined): [message: string, remedy: string] {
  if (takenAt) return [`the name "${written}" is taken at ${describePlace(takenAt)}`, 'Rename one of them.'];
  if (!written) return ['a manifest has no name', `Add "name: ${derived}", or run \`tazuna check --fix\`.`];
  const message = `"${written}" is ${written === '_metadata' ? 'reserved' : 'not a valid manifest name'}`;
  return [message, `Use up to ${MAX_NAME_LENGTH} of a-z, 0-9 and inner "-", such as "${derived}".`];
}

/** An entry without a usable name gets `TYPE-BASE`, where BASE is the last element of its path. */
export function nameEntries(entries: ManifestInput[], strict: boolean, findings: Findings): NamedEntry[] {
  const owners = new Map<string, ManifestInput>();
  for (const entry of entries) {
    const { name = '' } = entry;
    if (name.length <= MAX_NAME_LENGTH && NAME.test(name) && !owners.has(name)) owners.set(name, entry);
  }
  const taken = new Set(owners.keys());
  return entries.map((entry) => {
    const { name: written = '' } = entry;
    const owner = owners.get(written);
    if (owner === entry) return { entry, name: written };
    const name = reserveName(derivedName(entry), taken);
    const [message, remedy] = faultOf(written, name, owner && findings.placeOf([owner, 'name']));
    if (strict) findings.error([entry, 'name'], message, remedy);
    else findings.warn([entry, 'name'], `${message}, so this run calls it "${name}"`, remedy);
    return { entry, name };
  });
}
