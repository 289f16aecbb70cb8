import { warning } from '../../contract/notes.ts';
import type { DesiredObject } from '../../desired/object.ts';
import { pathsIn } from '../../desired/source/unstable.ts';
import { type FieldPath, isWithin, valueAt } from '../../objects/field-path.ts';
import { type KubeObject, withoutServerFields } from '../../objects/object.ts';
import type { Fact, Unchanged, Write, WriteChange } from '../change.ts';
import type { ManifestContext } from '../manifest-context.ts';
import { type ComparedUpdate, planCreate, planUpdate } from './compare-with-server.ts';
import { creationBody, RESTORED, recreateIfImmutable } from './creation.ts';
import { noteIgnoredChanges } from './ignored-changes.ts';
import { controllerPaths, ignoredPaths, withLiveValues } from './kept-fields.ts';
import { hasSteadyChange, unboundPaths } from './source-change.ts';
import { sourceFacts } from './source-facts.ts';
import type { UpgradeTarget } from './upgrade-targets.ts';

/** The policy replaces a list as one value, which would reset what a controller has filled in within it. */
function keepingFilledFields(target: UpgradeTarget, live: KubeObject, filled: FieldPath[]): UpgradeTarget {
  const keep = (object: KubeObject, current: KubeObject): KubeObject =>
    withLiveValues(
      object,
      current,
      filled.filter((path) => valueAt(object, path.slice(0, -1)) !== undefined),
    );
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

/** The policy asks for the step from the live object to its result, so that is the change that the server may ignore. */
async function withIgnoredNotes(
  plan: ComparedUpdate,
  result: KubeObject,
  context: ManifestContext,
): Promise<ComparedUpdate> {
  const { manifest } = context.desired;
  const step = { ...plan, previous: plan.live, write: { body: withoutServerFields(result) } };
  const { notes } = await noteIgnoredChanges(step, context, {
    recorded: undefined,
    source: plan.write.body,
    pinned: ignoredPaths(result, manifest.ignoreFields),
  });
  return { ...plan, notes };
}

/** The upgrade policy has merged the source into the live object; what it changes there is what gets reviewed. */
export async function planUpgraded(
  start: Unchanged,
  desiredObject: DesiredObject,
  merged: UpgradeTarget,
  context: ManifestContext,
): Promise<Unchanged | WriteChange> {
  const { desired } = context;
  const { live } = start;
  const target = live ? keepingFilledFields(merged, live, controllerPaths(desiredObject, live, context)) : merged;
  const noted = { ...start, notes: target.notes };
  if (!target.write) return noted;
  const facts = [
    ...sourceFacts(live, target.result, { kept: [], unbound: unboundPaths(desiredObject, context) }),
    ...target.overwritten.map((item): Fact => ({ kind: 'reverts', path: [item] })),
  ];
  if (!live) {
    if (context.recorded.get(start.id)?.uid) noted.notes = [...target.notes, warning('reverts-edit', RESTORED)];
    return planCreate({ ...noted, facts }, creationBody(desiredObject, target.write.body), context);
  }
  const unstable = pathsIn(desired.content.unstablePaths, start.id);
  const passive =
    facts.length > 0 && facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(start.id, desired);
  const proposal = { ...noted, live, facts, passive, write: target.write, rewrite: target.rewrite };
  const compared = await withIgnoredNotes(await planUpdate(proposal, context), target.result, context);
  return recreateIfImmutable(compared, desiredObject, context, target.recreation);
}
