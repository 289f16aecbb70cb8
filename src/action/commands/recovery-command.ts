// The `gh` command that starts examples/workflows/recovery.yml for the same target as this job.
import type { PlanDocument } from '../../contract/documents.ts';
import type { TargetJob } from '../engine/job.ts';

/** Inputs of the recovery workflow, by name. */
export type RecoveryInputs = Record<string, string | undefined>;

export type RecoveryJob = Pick<TargetJob, 'environment' | 'context' | 'inputs' | 'run'>;

const WORKFLOW = 'recovery.yml';

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function otherBranchOf({ run }: RecoveryJob): string | undefined {
  return run.branch === run.defaultBranch ? undefined : run.branch;
}

function recoveryCommand(job: RecoveryJob, given: RecoveryInputs): string {
  const { run, inputs, environment, context } = job;
  const { host } = new URL(run.url);
  const repository = `${host === 'github.com' ? '' : `${host}/`}${run.owner}/${run.repo}`;
  const branch = otherBranchOf(job);
  const file = inputs.file === 'tazuna.yaml' ? undefined : inputs.file;
  // `given` comes first, so that a reader sees an override without scrolling.
  const fields = Object.entries({ ...given, environment, context, file }).flatMap(([name, value]) =>
    value ? ['-f', `${name}=${value}`] : [],
  );
  const words = ['gh', 'workflow', 'run', WORKFLOW, '--repo', repository, ...(branch ? ['--ref', branch] : [])];
  return [...words, ...fields].map(shellWord).join(' ');
}

/** The inputs that change a plan, but that the workflow's form has no field for. */
function fixedInputsOf(job: RecoveryJob): string[] {
  const { prune, forceAdoption, skipUninstallHooks } = job.inputs;
  const branch = otherBranchOf(job);
  return [
    ...(branch ? [`deploy-branch: ${branch}`] : []),
    ...(prune ? [] : ['prune: false']),
    ...(forceAdoption ? ['force-adoption: true'] : []),
    ...(skipUninstallHooks ? ['skip-uninstall-hooks: true'] : []),
  ];
}

/** Those of `images`, each `NAME=REF`, that set an image in the plan. */
export function imagesIn({ images: set = [] }: PlanDocument, images: string[]): string[] {
  const nameOf = (image: string): string => image.slice(0, image.indexOf('='));
  return images.filter((image) => set.some((each) => nameOf(each) === nameOf(image)));
}

/** `advice`, and on the next line the command that applies this job's manifests with this job's images. */
export function withApplyCommand(advice: string, job: RecoveryJob, given: RecoveryInputs): string {
  const { tags, only, images } = job.inputs;
  const fixed = fixedInputsOf(job).map((input) => `\`${input}\``);
  const needs = fixed.length > 0 ? ` The step in ${WORKFLOW} must have ${fixed.join(' and ')}.` : '';
  const selection = { tags: tags.join(','), only: only.join(','), images: images.join(',') };
  return `${advice}${needs}\n${recoveryCommand(job, { ...given, ...selection })}`;
}

export function rollbackCommand(job: RecoveryJob, manifest: string, given: RecoveryInputs): string {
  return recoveryCommand(job, { command: 'rollback', only: manifest, ...given });
}
