// What of a planned change may be shown, and what may be fingerprinted.

import { jsonEqual } from '../../base/json.ts';
import type { Highlight } from '../../contract/documents.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { type FieldPath, isWithin, valueAt } from '../../objects/field-path.ts';
import { isSecret, type KubeObject, withoutServerFields } from '../../objects/object.ts';
import { registerSensitiveValues, sensitivityOf } from '../../secrets/redaction/known-secrets.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';
import { sensitiveFieldPaths } from '../../secrets/redaction/sensitive-fields.ts';
import type { Change, Fact } from '../change.ts';
import { describeChange } from './diff/object-diff.ts';

/** Facts, and the versions of their object, which say what is secret. */
export type FactSubject = Pick<Change, 'id' | 'ref' | 'source' | 'previous' | 'live' | 'facts'>;

/** The fields that have a secret provider's value in this render, the last successful one or a failed one. */
function providedPaths({ id }: FactSubject, { content, history }: DesiredManifest): FieldPath[] {
  return [content, history.previous, ...history.attempts].flatMap((revision) =>
    pathsIn(revision?.secretPaths ?? {}, id),
  );
}

/** A checksum annotation may be the hash of a secret. */
function isChecksum({ path, value }: Fact): boolean {
  return path.at(-2) === 'annotations' && typeof value === 'string' && /^[\da-f]{32,}$/.test(value);
}

/** The object's facts. A fact about a secret keeps only its path. */
export function publicFacts(object: FactSubject, desired: DesiredManifest, redactor: Redactor): Fact[] {
  const { source, previous, live, facts } = object;
  if (facts.length === 0) return [];
  const { sensitive, sensitivePaths } = sensitivityOf(source, previous, live);
  const secret = [
    ...(isSecret(object.ref) ? [['data']] : []),
    ...[source, live].flatMap((version) => (version ? sensitiveFieldPaths(version, sensitivePaths) : [])),
  ];
  const provided = providedPaths(object, desired);
  return facts.map((fact) => {
    const { kind, path, value } = fact;
    const isSecretValue =
      sensitive || isChecksum(fact) || isWithin(path, secret) || (kind === 'reverts' && isWithin(path, provided));
    return value === undefined || isSecretValue ? { kind, path } : { kind, path, value: redactor.value(value) };
  });
}

/**
 * The two sides of the diff. A create has the source's metadata, without our annotations, and a delete shows what was
 * deployed. An object that every deploy recreates, such as a hook, is compared with its last source.
 */
function sidesOf(object: Change): { before?: KubeObject; after?: KubeObject } {
  const { action, source, previous, live, directives } = object;
  const before = live && withoutServerFields(live);
  if (action === 'delete') return { before: previous ?? before };
  if (action === 'create' && previous && isTransient(directives)) return { before: previous, after: source };
  const after = action === 'unchanged' ? undefined : withoutServerFields(object.preview);
  return action === 'create' && after && source
    ? { after: { ...after, metadata: source.metadata } }
    : { before, after };
}

/** `predecessor` is the deleted object that a create replaces under another name. `reversed` shows drift. */
export function viewOfChange(
  object: Change,
  desired: DesiredManifest,
  redactor: Redactor,
  { predecessor, reversed }: { predecessor?: Change; reversed?: boolean } = {},
): { diff: string; highlights: Highlight[] } {
  const old = predecessor ?? object;
  const { before } = sidesOf(old);
  const { after } = sidesOf(object);
  if (old.live) registerSensitiveValues(old.live, redactor);
  // The redactor hides the secrets that it knows. One that was edited by hand is unknown, so hide it by its path.
  const isUnknown = (path: FieldPath): boolean =>
    valueAt(before, path) !== undefined &&
    ![old.previous, object.source].some((known) => jsonEqual(valueAt(known, path), valueAt(before, path)));
  const provided = [...providedPaths(object, desired), ...(predecessor ? providedPaths(predecessor, desired) : [])];
  const hiddenPaths = desired.history.previousIsImported ? provided : provided.filter(isUnknown);
  const sides = reversed ? { before: after, after: before } : { before, after };
  return describeChange({ ...sides, ...sensitivityOf(object.source, old.previous, old.live), hiddenPaths }, redactor);
}
