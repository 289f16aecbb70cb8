import type { Dependency, Stage } from '../../objects/annotations/directives.ts';
import type { ObjectRef } from '../../objects/object.ts';
import type { Change } from '../change.ts';
import type { Operation } from './operation.ts';

/** Namespaces and CRDs come first, whatever their annotations say. */
export type Phase = 'foundation' | Stage;
export const PHASES: Phase[] = ['foundation', 'pre', 'main', 'post'];

/** One object in one stage. */
export interface Step {
  object: Change;
  ref: ObjectRef;
  stage: Phase;
  writes: boolean;
  repeat: boolean;
  dependencies: { state: Dependency['state']; target: Step }[];
  /** Another step needs it ready. */
  required: boolean;
}

/** The operations of one step. An unchanged object's are milestones, so that order passes through it. */
export interface Chain {
  first: Operation;
  present: Operation;
  last: Operation;
}
