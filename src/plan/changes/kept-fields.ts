// Fields that keep their live value: those of `ignoreFields`, those that a controller fills in, and scaled replicas.

import { jsonEqual } from '../../base/json.ts';
import type { IgnoreRule } from '../../config/manifest.ts';
import type { Note } from '../../contract/documents.ts';
import { info } from '../../contract/notes.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { type FieldPath, formatPath, isWithin, valueAt, withValueAt } from '../../objects/field-path.ts';
import { groupKindOf, isSecret, type KubeObject } from '../../objects/object.ts';
import { rotationTest } from '../../secrets/redaction/known-secrets.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { REPLICAS, scaledPath } from './autoscalers.ts';
import { type FilledFieldsInput, filledPaths, isSetByController } from './filled-fields.ts';

export function ignoredPaths(object: KubeObject, rules: IgnoreRule[]): FieldPath[] {
  const { name, namespace } = object.metadata;
  return rules
    .filter((rule) => rule.kind === object.kind || rule.kind === groupKindOf(object))
    .filter((rule) => (rule.name ?? name) === name && (rule.namespace ?? namespace) === namespace)
    .flatMap((rule) => rule.paths);
}

/** A provider's value may be a mere word of a field, as a user name is of an image. That alone does not hold it. */
function providerPaths({ id, source }: DesiredObject, live: KubeObject, desired: DesiredManifest): FieldPath[] {
  const paths = 'keptPaths' in desired ? pathsIn(desired.keptPaths, id) : [];
  if (paths.length === 0) return [];
  const isRotated = rotationTest(desired.content.secretValues);
  return paths.filter((path) => {
    const current = valueAt(live, path);
    return current !== undefined && (isSecret(source) || isRotated(valueAt(source, path), current));
  });
}

function heldNotes(desiredObject: DesiredObject, live: KubeObject, desired: DesiredManifest): Note[] {
  if (desired.deployType !== 'rollback') return [];
  return providerPaths(desiredObject, live, desired)
    .filter((path) => !jsonEqual(valueAt(desiredObject.source, path), valueAt(live, path)))
    .map((path) => info('kept-field', `${formatPath(path)} is not rolled back, because it holds a provider's value.`));
}

/** The paths of `ignoreFields`, and those that the intent keeps and the live object has. */
export function pinnedPaths(desiredObject: DesiredObject, live: KubeObject, desired: DesiredManifest): FieldPath[] {
  return [
    ...ignoredPaths(desiredObject.source, desired.manifest.ignoreFields),
    ...providerPaths(desiredObject, live, desired),
  ];
}

export function withLiveValues(body: KubeObject, live: KubeObject, paths: FieldPath[]): KubeObject {
  return paths.reduce((result, path) => withValueAt(result, path, valueAt(live, path)), body);
}

function filledFieldsInput(
  { id, source }: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): FilledFieldsInput {
  return {
    source,
    live,
    manager: context.manager,
    earlier: [context.previous, ...context.attempts].map((objects) => objects.get(id)),
    wasKept: context.recorded.get(id)?.keptPaths ?? [],
  };
}

/** The paths at which a controller has filled in the live object. */
export function controllerPaths(desiredObject: DesiredObject, live: KubeObject, context: ManifestContext): FieldPath[] {
  return filledPaths(filledFieldsInput(desiredObject, live, context));
}

export interface KeptFields {
  kept: FieldPath[];
  /** `kept`, and the replicas of an autoscaler that this run prunes: it goes on scaling after the review. */
  unreviewed: FieldPath[];
  /** The part of `kept` that a controller filled in. It belongs to this one object, so a recreate does not copy it. */
  filled: FieldPath[];
  notes: Note[];
}

type ScaledField = Omit<KeptFields, 'filled'>;

async function scaledField(
  desiredObject: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): Promise<ScaledField> {
  const path = scaledPath(live);
  const [wanted, actual] = [valueAt(desiredObject.source, path), valueAt(live, path)];
  const none = { kept: [], unreviewed: [], notes: [] };
  // Leaving out the replicas that our own create set would reset them to the server's default.
  if (path === REPLICAS && desiredObject.directives.replicasOnCreation !== undefined && wanted === undefined) {
    return { kept: [path], unreviewed: [path], notes: [] };
  }
  if (path !== REPLICAS && !isSetByController(filledFieldsInput(desiredObject, live, context), path)) return none;
  const autoscaler = await context.findAutoscaler(live);
  if (!autoscaler) return none;
  if (autoscaler.isPruned) return { ...none, unreviewed: [path] };
  const message =
    path === REPLICAS
      ? `${formatPath(path)} stays at ${actual}, because ${autoscaler.name} scales it.`
      : `${formatPath(path)} keeps its live value, because ${autoscaler.name} manages it.`;
  const notes = wanted === undefined || jsonEqual(wanted, actual) ? [] : [info('kept-field', message)];
  return { kept: [path], unreviewed: [path], notes };
}

export async function keptFields(
  desiredObject: DesiredObject,
  live: KubeObject,
  context: ManifestContext,
): Promise<KeptFields> {
  const pinned = pinnedPaths(desiredObject, live, context.desired);
  const filled = controllerPaths(desiredObject, live, context).filter((path) => !isWithin(path, pinned));
  const kept = [...pinned, ...filled];
  const scaled = isWithin(scaledPath(live), kept) ? undefined : await scaledField(desiredObject, live, context);
  const filledNotes = filled
    .filter((path) => !jsonEqual(valueAt(desiredObject.source, path), valueAt(live, path)))
    .map((path) => info('kept-field', `${formatPath(path)} keeps its live value, because a controller fills it in.`));
  return {
    kept: [...kept, ...(scaled?.kept ?? [])],
    unreviewed: [...kept, ...(scaled?.unreviewed ?? [])],
    filled,
    notes: [...heldNotes(desiredObject, live, context.desired), ...filledNotes, ...(scaled?.notes ?? [])],
  };
}
