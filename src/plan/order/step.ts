// Splits a manifest into steps, and resolves the dependency annotations between them.
import type { Note } from '../../contract/documents.ts';
import { warning } from '../../contract/notes.ts';
import type { Dependency, Stage } from '../../objects/annotations/directives.ts';
import { describeRef, type ObjectRef, refOf } from '../../objects/object.ts';
import { type Change, isChange } from '../change.ts';
import type { ManifestPlan } from '../plan.ts';
import { deletionCausesOf, isNamespaceOrCrd } from '../prune/deletion-causes.ts';
import { releaseOf } from '../release-plan.ts';
import { matchesOf, unmatchedNote } from './dependencies.ts';
import type { Operation } from './operation-graph.ts';

/** `foundation` has the Namespaces and CRDs, which come first whatever their annotations say. */
export type Phase = 'foundation' | Stage;
export const PHASES: Phase[] = ['foundation', 'pre', 'main', 'post'];

/** One object in one stage. */
export interface Step {
  object: Change;
  ref: ObjectRef;
  stage: Phase;
  writes: boolean;
  /** An earlier stage has the object too. */
  repeat: boolean;
  dependencies: { state: Dependency['state']; target: Step }[];
  /** Another step needs it ready. */
  required: boolean;
}

/** The operations of one step. An unchanged object gets a milestone for its write, so that others can wait for it. */
export interface Chain {
  first: Operation;
  present: Operation;
  last: Operation;
}

/** Adds the dependency to the step. Returns a warning if it makes the step wait for nothing. */
function link(step: Step, dependency: Dependency, steps: Step[], manifest: ManifestPlan): Note[] {
  const others = steps.filter(({ object }) => object !== step.object);
  const matches = matchesOf(dependency, others, manifest);
  const reachable = matches.filter(({ stage }) => PHASES.indexOf(stage) <= PHASES.indexOf(step.stage));
  for (const target of reachable) {
    // Stages order only the objects of one release.
    const isElsewhere = target.object.release !== step.object.release && target.stage !== 'foundation';
    if (target.stage === step.stage || isElsewhere) step.dependencies.push({ state: dependency.state, target });
    if (dependency.state === 'ready' && step.writes) target.required = true;
  }
  if (matches.length > 0 && reachable.length === 0) {
    const message = `${describeRef(step.ref)}: ${dependency.annotation} names an object of a later stage, so nothing is awaited.`;
    return [warning('dependency', message)];
  }
  const rendered = manifest.desired.content.objects.map(({ object }) => ({ ref: refOf(object) }));
  const isUnmatched = !step.repeat && matchesOf(dependency, rendered, manifest).length === 0;
  return isUnmatched ? [unmatchedNote(step.object, dependency, rendered)] : [];
}

export function stepsOf(manifest: ManifestPlan, objects: Change[]): { steps: Step[]; notes: Note[] } {
  const steps = objects.flatMap((object) => {
    const { ref, directives } = object;
    const { deployType } = releaseOf(object, manifest) ?? manifest;
    const stages: Phase[] = isNamespaceOrCrd(ref) ? ['foundation'] : directives.stages[deployType];
    const reruns = deletionCausesOf(object, manifest).some((cause) => cause === 'next-stage' || cause === 'succeeded');
    return stages.map((stage, index): Step => {
      const writes = isChange(object) && (index === 0 || reruns);
      return { object, ref, stage, writes, repeat: index > 0, dependencies: [], required: false };
    });
  });
  const notes = steps
    .filter(({ stage }) => stage !== 'foundation')
    .flatMap((step) => step.object.directives.deployDependencies.flatMap((each) => link(step, each, steps, manifest)));
  return { steps, notes };
}
