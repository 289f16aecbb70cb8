import { isWithin } from '../../model/field-path.ts';
import { managerOf } from '../intent.ts';
import { warning } from '../notes.ts';
import { planCreate, planUpdate } from '../objects/compare-with-server.ts';
import { creationBody, RESTORED, recreateIfImmutable, whatTheServerLacks } from '../objects/creation.ts';
import type { Desired } from '../objects/desired.ts';
import { hasSteadyChange, unboundPaths } from '../objects/source-change.ts';
import { sourceFacts } from '../objects/source-facts.ts';
import type { Surroundings } from '../objects/surroundings.ts';
import type { Fact, ObjectPlan } from '../plan.ts';
import { pathsIn } from '../source/unstable.ts';
import type { UpgradeTarget } from './targets.ts';

/** The upgrade policy has merged the source into the live object; what it changes there is what gets reviewed. */
export async function planUpgraded(
  start: ObjectPlan,
  desired: Desired,
  target: UpgradeTarget,
  around: Surroundings,
): Promise<ObjectPlan> {
  const { context, intent } = around;
  const { live } = start;
  const manager = managerOf(intent.manifest);
  const noted = { ...start, notes: target.notes };
  if (!target.write) return noted;
  const facts = [
    ...sourceFacts(live, target.result, { kept: [], unbound: unboundPaths(desired, around) }),
    ...target.overwritten.map((item): Fact => ({ kind: 'reverts', path: [item] })),
  ];
  if (!live) {
    if (around.recorded.get(start.id)?.uid) noted.notes = [...target.notes, warning('reverts-edit', RESTORED)];
    const write = { body: creationBody(desired, target.write.body) };
    return planCreate({ ...noted, facts, write }, context, { manager, missing: whatTheServerLacks(start, around) });
  }
  const unstable = pathsIn(intent.content.unstablePaths, start.id);
  const passive =
    facts.length > 0 && facts.every(({ path }) => isWithin(path, unstable)) && !hasSteadyChange(start.id, intent);
  const proposal = { ...noted, live, facts, passive, write: target.write, rewrite: target.rewrite };
  return recreateIfImmutable(await planUpdate(proposal, context, manager), desired, around, target.recreation);
}
