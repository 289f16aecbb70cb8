// Helm's annotations, read as Helm reads them. Helm ignores a bad value, so here it is only a warning.

import type { DeletePolicy } from './directives.ts';
import type { AnnotationReader } from './reader.ts';

const HOOK_EVENTS = [
  ...['install', 'upgrade', 'rollback', 'delete'].flatMap((type) => [`pre-${type}`, `post-${type}`]),
  'test',
  'test-success',
];
const HOOK_DELETE_POLICIES = new Map<string, DeletePolicy>([
  ['before-hook-creation', 'before-creation'],
  ['hook-succeeded', 'succeeded'],
  ['hook-failed', 'failed'],
]);

function wordsOf(text: string): string[] {
  return text.split(',').map((word) => word.trim().toLowerCase());
}

/** Undefined for an object that is no hook. One unknown or empty event makes Helm skip the whole hook. */
export function readHookEvents(reader: AnnotationReader): string[] | undefined {
  const key = 'helm.sh/hook';
  const events = reader.read(key, wordsOf);
  const unknown = events?.find((event) => !HOOK_EVENTS.includes(event));
  if (unknown === undefined) return events;
  reader.warn(key, `${JSON.stringify(unknown)} is no hook event, so the object is never deployed, as in Helm`);
  return [];
}

/** Helm takes a 64-bit integer with no space around it, and reads anything else as 0. */
export function parseHookWeight(text: string): number | undefined {
  if (!/^[+-]?0*\d{1,19}$/.test(text)) return undefined;
  const weight = BigInt(text);
  return BigInt.asIntN(64, weight) === weight ? Number(weight) : undefined;
}

export function readHookWeight(reader: AnnotationReader): number {
  const key = 'helm.sh/hook-weight';
  const weight = parseHookWeight(reader.untrimmed(key) ?? '0');
  if (weight === undefined) reader.warn(key, 'that is no whole number, so the weight is 0, as in Helm');
  return weight ?? 0;
}

/** Any value replaces the default, even one that names no policy. */
export function readHookDeletePolicies(reader: AnnotationReader): DeletePolicy[] {
  const key = 'helm.sh/hook-delete-policy';
  const words = reader.read(key, wordsOf) ?? ['before-hook-creation'];
  const policies = words.flatMap((word) => HOOK_DELETE_POLICIES.get(word) ?? []);
  const unknown = words.find((word) => word !== '' && !HOOK_DELETE_POLICIES.has(word));
  if (policies.length === 0) {
    reader.warn(key, 'that names no delete policy, so the hook is never deleted and runs only once, as in Helm');
  } else if (unknown) {
    reader.warn(key, `${JSON.stringify(unknown)} is no delete policy and is ignored, as in Helm`);
  }
  return policies;
}

/** Helm prunes an object with any other policy than `keep`, but leaves it behind at an uninstall. */
export function readHelmResourcePolicy(reader: AnnotationReader): 'keep' | 'other' | undefined {
  const key = 'helm.sh/resource-policy';
  const policy = reader.read(key, (text) => (text.toLowerCase() === 'keep' ? 'keep' : 'other'));
  if (policy === 'other') {
    reader.warn(key, 'only "keep" stops a prune. An uninstall leaves the object whatever the value, as in Helm');
  }
  return policy;
}
