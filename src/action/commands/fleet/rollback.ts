// Rolls one manifest back on the targets where the newest commit changed it, in the reverse of their order.
import { type ErrorReport, TazunaError } from '../../../base/errors.ts';
import { chooseFleetRollback, type RollbackChoice } from '../../../contract/fleet-rollback.ts';
import { rollbackRunId } from '../../engine/engine.ts';
import { type Fleet, readStatuses } from '../../engine/fleet.ts';
import type { TargetJob } from '../../engine/job.ts';
import { ifFound } from '../../github/client.ts';
import { relationOf } from '../../github/history.ts';
import { setTargetsOutput } from '../../publish/fleet/outputs.ts';
import {
  CANCELLED,
  endingOf,
  endTarget,
  logStart,
  publishRollout,
  publishStatuses,
  type RolloutTarget,
  skipTarget,
} from '../../publish/fleet/rollout.ts';
import { setHeldOutput } from '../../publish/outputs.ts';
import { shortSha } from '../../workflow/event.ts';
import { failureOf } from '../../workflow/log.ts';
import { manifestToRollBack, rollBackWith } from '../ungated.ts';
import { beginFleet } from './begin.ts';
import { withHeartbeat } from './heartbeat.ts';
import { runStages } from './schedule.ts';

/** A rerun whose first attempt rolled nothing back has left no trace in state. It must not undo a fix that came since. */
async function assertNotLater({ github, run }: TargetJob, commit: string): Promise<void> {
  if (commit === run.commit || (await ifFound(relationOf(github, run.commit, commit))) !== 'ahead') return;
  const message = `This run is for ${shortSha(run.commit)}, and the later ${shortSha(commit)} has been deployed since.`;
  throw new TazunaError('superseded', message, { remedy: 'Nothing was changed. To roll that back, start a new run.' });
}

/** An earlier rollback in the order may have taken minutes. A deploy in that time must not be undone. */
async function whyReplaced(
  fleet: Fleet,
  { job }: RolloutTarget,
  manifest: string,
  commit: string,
): Promise<string | undefined> {
  const [status] = await readStatuses(fleet, [job]);
  const last = status?.manifests.find(({ name }) => name === manifest)?.changes.at(-1);
  return status?.error?.message ?? (last?.commit === commit ? undefined : 'a later deploy has replaced it');
}

function refuse(target: RolloutTarget, manifest: string, reason: string): void {
  const error = { code: 'state', message: `${manifest} cannot be rolled back: ${reason}` } as const;
  const remedy = 'To go on without this target, leave it out in the environments input, with "!NAME".';
  endTarget(target, { state: 'refused', error: { ...error, remedy } });
}

async function rollBackTarget(
  fleet: Fleet,
  target: RolloutTarget,
  manifest: string,
  commit: string,
  revision: number,
): Promise<void> {
  const replaced = await whyReplaced(fleet, target, manifest, commit);
  if (replaced) return refuse(target, manifest, replaced);
  logStart(target);
  const job = { ...target.job, inputs: { ...target.job.inputs, revision: String(revision) } };
  endTarget(target, endingOf(await withHeartbeat(job, () => rollBackWith(job, fleet.engine.for(job), manifest))));
}

async function follow(
  fleet: Fleet,
  target: RolloutTarget,
  manifest: string,
  commit: string,
  choice?: RollbackChoice,
): Promise<void> {
  if (choice?.action === 'roll-back') return rollBackTarget(fleet, target, manifest, commit, choice.revision);
  if (choice?.action === 'refuse') return refuse(target, manifest, choice.reason);
  if (choice?.action === 'done') return endTarget(target, { state: 'succeeded', remark: 'already rolled back' });
  const remark = choice?.keeps && `keeps ${shortSha(choice.keeps)}, which is newer than what other targets return to`;
  if (remark) target.job.log.warn(`It ${remark}. To undo that too, roll it back with the environment input.`);
  endTarget(target, { state: 'succeeded', remark });
}

export async function rollback(step: TargetJob): Promise<ErrorReport[]> {
  const manifest = manifestToRollBack(step);
  const fleet = await beginFleet(step);
  const before = await readStatuses(fleet, fleet.jobs);
  const chosen = chooseFleetRollback(before, manifest, rollbackRunId(step.run));
  if ('refusal' in chosen) {
    const others = before.some(({ error }) => error) ? 'skipped' : 'refused';
    setTargetsOutput(fleet.jobs.map((job, index) => ({ job, outcome: before[index]?.error ? 'failed' : others })));
    const remedy = 'Select other targets in environments, or roll back one at a time with environment.';
    throw new TazunaError('state', `Nothing was rolled back: ${chosen.refusal}.`, { remedy });
  }
  const { commit, choices } = chosen;
  await assertNotLater(step, commit);
  step.log.print(`Rolling back what ${shortSha(commit)} changed in ${manifest}.`);
  const stages = fleet.jobs
    .map((job, index) => ({
      name: job.name,
      after: fleet.jobs.filter(({ after }) => after.includes(job.name)).map(({ name }) => name),
      phase: 'waiting' as const,
      choice: choices[index],
      target: { job, name: job.name, state: 'waiting' } as RolloutTarget,
    }))
    .reverse();
  await runStages(stages, step.inputs.maxParallel, step.signal, {
    async run({ target, choice }): Promise<boolean> {
      await follow(fleet, target, manifest, commit, choice).catch((thrown: unknown) =>
        endTarget(target, { state: 'failed', error: failureOf(thrown, step.signal) }),
      );
      return target.state === 'succeeded';
    },
    skip: ({ target }, cause): void => skipTarget(target, cause ? `${cause} was not rolled back` : CANCELLED),
  });
  const targets = stages.map(({ target }) => target);
  const failures = await publishRollout(step, 'rollback', targets);
  if (step.signal.aborted) return failures;
  const statuses = await readStatuses(fleet, fleet.jobs);
  // A target that an earlier attempt rolled back has no result to say that it is held.
  if (statuses.every(({ error }) => !error))
    setHeldOutput(statuses.some(({ held }) => held.includes(manifest)) ? [manifest] : []);
  await publishStatuses(statuses);
  return failures;
}
