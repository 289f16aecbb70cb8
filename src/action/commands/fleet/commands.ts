// The commands of a step that has `environments` or several files.
import type { ErrorReport } from '../../../base/errors.ts';
import type { TargetJob } from '../../engine/job.ts';
import { setTargetsOutput } from '../../publish/fleet/outputs.ts';
import { apply } from './apply.ts';
import { plan } from './plan.ts';
import { check, drift } from './read-only.ts';
import { rollback } from './rollback.ts';

const COMMANDS = { check, plan, apply, drift, rollback };

/** Returns the step's failures. The `targets` output is an empty list if the step fails before it has found any. */
export function runFleet(command: keyof typeof COMMANDS, step: TargetJob): Promise<ErrorReport[]> {
  setTargetsOutput([]);
  return COMMANDS[command](step);
}
