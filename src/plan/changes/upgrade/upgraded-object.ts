import { pathsIn } from '../../../desired/source/unstable.ts';
import { type FieldPath, isWithin, valueAt } from '../../../objects/field-path.ts';
import { type KubeObject, withoutServerFields } from '../../../objects/object.ts';
import type { Fact, RenderedChange, Unchanged, Write } from '../../change.ts';
import type { ManifestContext } from '../../manifest-context.ts';
import { creationBody, RESTORED, recreateIfImmutable } from '../creation.ts';
import { planCreate, planUpdate } from '../dry-run/compare-with-server.ts';
import { noteIgnoredChanges } from '../dry-run/ignored-changes.ts';
import { filledPaths } from '../fields/filled-fields.ts';
import { filledFieldsInput, withLiveValues } from '../fields/kept-fields.ts';
import { hasSteadyChange, sourceFacts } from '../source-facts.ts';
import type { UpgradeTarget } from './targets.ts';

/** Copies the fields that a controller filled in. The policy replaces a list whole, which would reset those inside it. */
function keepingFilledFields(target: UpgradeTarget, live: KubeObject, filled: FieldPath[]): UpgradeTarget {
  const keep = (object: KubeObject, current: KubeObject): KubeObject => {
    const withParent = filled.filter((path) => valueAt(object, path.slice(0, -1)) !== undefined);
    return withLiveValues(object, current, withParent);
  };
  const keepIn = (write: Write | undefined, current: KubeObject): Write | undefined =>
    write && {
      ...write,
      body: keep(write.body, current),
      replacement: write.replacement && keep(write.replacement, current),
    };
  return {
    ...target,
    result: keep(target.result, live),
    write: keepIn(target.write, live),
    rewrite: (current) => keepIn(target.rewrite(current), current),
  };
}

/** Plans the write that the upgrade policy asks for. Its facts compare the live object with the policy's result. */
export async function planUpgraded(
  start: Unchanged,
  merged: UpgradeTarget,
  context: ManifestContext,
): Promise<RenderedChange> {
  const { desired } = context;
  const { id, source, live } = start;
  const target = live
    ? keepingFilledFields(merged, live, filledPaths(filledFieldsInput(source, live, context)))
    : merged;
  const { result, write, rewrite, notes } = target;
  if (!write) return { ...start, notes };
  const reverts = target.overwritten.map((item): Fact => ({ kind: 'reverts', path: [item] }));
  const facts = [...sourceFacts(live, result, desired), ...reverts];
  if (!live) {
    const create = { ...start, facts, notes: context.recorded.get(id)?.uid ? [...notes, RESTORED] : notes };
    return planCreate(create, creationBody(start.directives, write.body), context);
  }
  const unstable = pathsIn(desired.content.unstablePaths, id);
  const passive =
    facts.length > 0 && facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(id, desired);
  const update = await planUpdate({ ...start, live, facts, notes, passive, write, rewrite }, context);
  // Check the step from the live object to the policy's result, because that is the change that the server may ignore.
  const step = { ...update, previous: update.live, write: { body: withoutServerFields(result) } };
  const checked = await noteIgnoredChanges(step, context, { source: update.write.body });
  return recreateIfImmutable({ ...update, notes: checked.notes }, start, target.recreation, context);
}
