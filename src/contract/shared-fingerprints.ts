// A fingerprint is tied to its target, so equal changes in two clusters have different ones. Its shared form is the same
// in every target. That form says nothing of where a change was reviewed, so whoever stores it must store that too.
import type { PlanDocument } from './documents.ts';

/** `SCOPE.HASH`. The scope is a hash of the object's namespace, and the hash covers all else but the target. */
export type SharedForm = `${string}.${string}`;

/** What `plan --shared-fingerprints` prints: the shared form of each fact, each change and each outline's subject. */
export type SharedPlan = PlanDocument & { sharedFingerprints?: [fingerprint: string, shared: SharedForm][] };

export function withoutSharedForms({ sharedFingerprints: _, ...plan }: SharedPlan): PlanDocument {
  return plan;
}

/** Splits a shared form, or an outline with such a subject. Any other fingerprint has the empty scope. */
export function splitScope(entry: string): [scope: string, rest: string] {
  const dot = entry.indexOf('.');
  return [entry.slice(0, Math.max(dot, 0)), entry.slice(dot + 1)];
}

export function withScope(scope: string, rest: string): string {
  return scope ? `${scope}.${rest}` : rest;
}
