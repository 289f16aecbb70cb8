import * as core from '@actions/core';
import { enumerate } from '../../../base/enumerate.ts';
import type { ErrorReport } from '../../../base/errors.ts';
import { oneLine } from '../../../base/printable.ts';
import { type DriftRow, fleetDriftMarkdown } from '../../../report/markdown/drift.ts';
import { driftText } from '../../../report/text/drift.ts';
import type { FleetJob, TargetJob } from '../../engine/job.ts';
import { FLEET } from '../../github/marker.ts';
import { reportDrift } from '../drift.ts';
import { failuresOf, setTargetsOutput } from './outputs.ts';

export interface DriftTarget extends DriftRow {
  job: FleetJob;
}

export function logDrift({ job: { log }, drift }: DriftTarget): void {
  if (drift) log.print(driftText(drift, { color: true }));
  const verdict = drift?.hasDrift ? 'has drifted' : 'no drift';
  log.flush(drift ? verdict : 'could not be checked');
}

/** One issue covers the fleet. A target that could not be checked fails the step, and keeps the issue from closing. */
export async function publishFleetDrift(step: TargetJob, targets: DriftTarget[]): Promise<ErrorReport[]> {
  const drifted = targets.filter(({ drift }) => drift?.hasDrift).map(({ name }) => name);
  setTargetsOutput(
    targets.map(({ job, drift }) => ({ job, outcome: drift ? 'succeeded' : 'failed', hasDrift: drift?.hasDrift })),
  );
  if (drifted.length > 0)
    core.warning(oneLine(`These targets have drifted from what was last applied: ${enumerate(drifted)}.`));
  await reportDrift(step, {
    target: FLEET,
    place: 'the fleet',
    hasDrift: drifted.length > 0,
    isIncomplete: targets.some(({ error }) => error),
    markdown: (options) => fleetDriftMarkdown(targets, options),
  });
  return failuresOf(targets);
}
