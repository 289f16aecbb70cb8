// Fields that keep their live value: those of `ignoreFields`, those that a controller fills in, and scaled replicas.

import { jsonEqual } from '../../../base/json.ts';
import type { IgnoreRule } from '../../../config/manifest.ts';
import type { Note } from '../../../contract/documents.ts';
import { info } from '../../../contract/notes.ts';
import type { DesiredManifest } from '../../../desired/manifest.ts';
import type { DesiredObject } from '../../../desired/object.ts';
import { pathsIn } from '../../../desired/source/unstable.ts';
import { type FieldPath, formatPath, isWithin, valueAt, withValueAt } from '../../../objects/field-path.ts';
import { groupKindOf, isSecret, type KubeObject, objectId } from '../../../objects/object.ts';
import { rotationTest } from '../../../secrets/redaction/known-secrets.ts';
import type { ManifestContext } from '../../manifest-context.ts';
import { earlierSources } from '../../manifest-context.ts';
import { REPLICAS, scaledPath } from './autoscalers.ts';
import { differsAt } from './comparison.ts';
import { type FilledFieldsInput, filledPaths, isSetByController } from './filled-fields.ts';

export function ignoredPaths(object: KubeObject, rules: IgnoreRule[]): FieldPath[] {
  const { name, namespace } = object.metadata;
  return rules
    .filter((rule) => rule.kind === object.kind || rule.kind === groupKindOf(object))
    .filter((rule) => (rule.name ?? name) === name && (rule.namespace ?? namespace) === namespace)
    .flatMap((rule) => rule.paths);
}

/**
 * The fields with a provider's value that keep their live value. Outside Secrets, that is only so if the secret was
 * rotated: an image name that contains a secret user name must still roll back.
 */
function providerPaths({ id, source }: DesiredObject, live: KubeObject, desired: DesiredManifest): FieldPath[] {
  const paths = 'keptPaths' in desired ? pathsIn(desired.keptPaths, id) : [];
  if (paths.length === 0) return [];
  const isRotated = rotationTest(desired.content.secretValues);
  return paths.filter((path) => {
    const current = valueAt(live, path);
    return current !== undefined && (isSecret(source) || isRotated(valueAt(source, path), current));
  });
}

/** The fields that keep their live value even under an upgrade policy: those of `ignoreFields`, and providers' values. */
export function pinnedPaths(
  object: DesiredObject,
  live: KubeObject | undefined,
  desired: DesiredManifest,
): FieldPath[] {
  if (!live) return [];
  return [...ignoredPaths(object.source, desired.manifest.ignoreFields), ...providerPaths(object, live, desired)];
}

export function withPinnedValues(
  object: DesiredObject,
  live: KubeObject | undefined,
  desired: DesiredManifest,
): KubeObject {
  return live ? withLiveValues(object.body, live, pinnedPaths(object, live, desired)) : object.body;
}

export function withLiveValues(body: KubeObject, live: KubeObject, paths: FieldPath[]): KubeObject {
  return paths.reduce((result, path) => withValueAt(result, path, valueAt(live, path)), body);
}

export function filledFieldsInput(source: KubeObject, live: KubeObject, context: ManifestContext): FilledFieldsInput {
  const id = objectId(source);
  const wasKept = context.recorded.get(id)?.keptPaths ?? [];
  return { source, live, manager: context.manager, earlier: earlierSources(id, context), wasKept };
}

export interface KeptFields {
  kept: FieldPath[];
  /** `kept`, and the replicas of an autoscaler that this run prunes: it goes on scaling after the review. */
  unreviewed: FieldPath[];
  /** `kept` without what a controller filled in, which is valid only for the object that it was written to. */
  keptOnRecreate: FieldPath[];
  notes: Note[];
}

async function scaledField(
  { source, directives }: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): Promise<Partial<KeptFields>> {
  const path = scaledPath(live);
  const [wanted, actual] = [valueAt(source, path), valueAt(live, path)];
  // Leaving out the replicas that our own create set would reset them to the server's default.
  if (path === REPLICAS && directives.replicasOnCreation !== undefined && wanted === undefined) return { kept: [path] };
  if (path !== REPLICAS && !isSetByController(filledFieldsInput(source, live, context), path)) return {};
  const autoscaler = await context.findAutoscaler(live);
  if (!autoscaler) return {};
  if (autoscaler.isPruned) return { unreviewed: [path] };
  const message =
    path === REPLICAS
      ? `${formatPath(path)} stays at ${actual}, because ${autoscaler.name} scales it.`
      : `${formatPath(path)} keeps its live value, because ${autoscaler.name} manages it.`;
  const notes = wanted === undefined || jsonEqual(wanted, actual) ? [] : [info('kept-field', message)];
  return { kept: [path], notes };
}

export async function keptFields(
  object: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): Promise<KeptFields> {
  const { desired } = context;
  const pinned = pinnedPaths(object, live, desired);
  const filled = filledPaths(filledFieldsInput(object.source, live, context)).filter((path) => !isWithin(path, pinned));
  const scaled = isWithin(scaledPath(live), [...pinned, ...filled]) ? {} : await scaledField(object, live, context);
  const kept = [...pinned, ...filled, ...(scaled.kept ?? [])];
  const explain = (paths: FieldPath[], why: string): Note[] =>
    paths
      .filter((path) => differsAt(object.source, live, path))
      .map((path) => info('kept-field', `${formatPath(path)} ${why}.`));
  const notRolledBack = desired.deployType === 'rollback' ? providerPaths(object, live, desired) : [];
  return {
    kept,
    unreviewed: [...kept, ...(scaled.unreviewed ?? [])],
    keptOnRecreate: kept.filter((path) => !filled.includes(path)),
    notes: [
      ...explain(notRolledBack, "is not rolled back, because it holds a provider's value"),
      ...explain(filled, 'keeps its live value, because a controller fills it in'),
      ...(scaled.notes ?? []),
    ],
  };
}
