import type { ObjectRef } from '../../../objects/object.ts';

/** Why pods will not start, and what to do about it. */
export interface Cause {
  cause: string;
  remedy: string;
}

export interface Finding extends Cause {
  object: ObjectRef;
  /** The pods will start, only later. Such a finding never refuses a deploy. */
  onlyDelays?: boolean;
}
