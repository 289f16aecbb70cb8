// Turns a step that has `environments`, or several files, into a job for each target.
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { uniqBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { enumerate } from '../../base/enumerate.ts';
import { TazunaError } from '../../base/errors.ts';
import { groupBy } from '../../base/group-by.ts';
import { type CheckDocument, DOCUMENT_FORMAT } from '../../contract/documents.ts';
import { type TargetStatus, unreadStatus } from '../../contract/fleet.ts';
import { findFiles } from '../workflow/files.ts';
import { identityOf } from '../workflow/identity.ts';
import { GroupedLog } from '../workflow/job-log.ts';
import { failureOf } from '../workflow/log.ts';
import { Engine } from './engine.ts';
import type { FleetJob, NamedTarget, TargetJob } from './job.ts';
import { assertWithinLimit, type FileCheck, leftToWorkflow, type SelectedTarget, selectTargets } from './targets.ts';

export interface Fleet {
  step: TargetJob;
  /** The step's own. `engine.for(job)` runs a target's commands. */
  engine: Engine;
  /** In the order of their waves. */
  jobs: FleetJob[];
  /** Of the files that have a target. */
  checks: CheckDocument[];
}

type Narrowing = Partial<Pick<TargetJob['inputs'], 'file' | 'environments' | 'only'>>;

/** Runs `work` for each item, with at most `max-parallel` at once. */
export function inParallel<T, R>({ inputs }: TargetJob, items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(inputs.maxParallel);
  const all = items.map((item) => limit(work, item));
  // No engine may outlive the step, so a failure waits for the others.
  return Promise.allSettled(all).then(() => Promise.all(all));
}

/** Runs a command that covers several targets of a file. Its log is shown only if it ends without a document. */
async function onFile<T>(
  step: TargetJob,
  engine: Engine,
  narrowing: Narrowing,
  command: (engine: Engine) => Promise<T>,
): Promise<T> {
  const inputs = { ...step.inputs, ...narrowing };
  const log = new GroupedLog(inputs.file);
  try {
    return await command(engine.for({ ...step, inputs, log }));
  } catch (thrown) {
    log.flush('failed');
    throw thrown;
  }
}

async function checkFiles(step: TargetJob, engine: Engine, narrowings: Narrowing[]): Promise<FileCheck[]> {
  const checks = await inParallel(step, narrowings, async (narrowing) => ({
    file: narrowing.file ?? step.inputs.file,
    document: await onFile(step, engine, narrowing, (each) => each.check()),
  }));
  const invalid = checks.filter(({ document }) => !document.ok);
  if (invalid.length === 0) return checks;
  const message = `${enumerate(invalid.map(({ file }) => file))} ${invalid.length > 1 ? 'are' : 'is'} not valid.`;
  throw new TazunaError('config', message, { problems: invalid.flatMap(({ document }) => document.problems) });
}

/** One narrowing for all the targets of each group, which share a file. */
function narrowingsOf(
  step: TargetJob,
  groups: Iterable<Pick<SelectedTarget, 'file' | 'environment' | 'only'>[]>,
): Narrowing[] {
  return [...groups].map((group) => ({
    file: group[0]?.file,
    only: group[0]?.only,
    environments: step.inputs.environments.length > 0 ? group.flatMap(({ environment }) => environment ?? []) : [],
  }));
}

async function jobFor(step: TargetJob, target: SelectedTarget): Promise<FleetJob> {
  const { name, file, environment, after, earlier, only, declared } = target;
  const inputs = { ...step.inputs, file, filePatterns: [], environments: [] };
  const deploymentName = step.inputs.deploymentIsNamed ? `${step.deployment} (${name})` : name;
  return {
    ...step,
    inputs: { ...inputs, only },
    environment,
    deployment: step.deployment && deploymentName,
    // The same as a step for this target alone has, so that the fleet recognises such a step's plan comments.
    identity: identityOf({ ...inputs, environment, context: step.context }, step.run.step),
    privateFolder: await mkdtemp(join(step.privateFolder, 'target-')),
    log: new GroupedLog(name),
    inFleet: true,
    name,
    file,
    after,
    earlier,
    soakMs: declared?.soakMs ?? 0,
  };
}

function remarksOn(checks: FileCheck[], targets: SelectedTarget[]): string[] {
  const unused = checks.map(({ file }) => file).filter((file) => !targets.some((target) => target.file === file));
  const leftToNeeds = targets.flatMap(({ name, file, declared }) =>
    leftToWorkflow(name, declared?.unselectedAfter ?? checks.find((check) => check.file === file)?.document.after),
  );
  return [
    `Targets: ${enumerate(
      targets.map(({ name }) => name),
      targets.length,
    )}.`,
    ...(unused.length > 0 ? [`The inputs select nothing in ${enumerate(unused, unused.length)}.`] : []),
    ...leftToNeeds,
  ];
}

/** Checks the files and selects the targets. Throws if they must not run together. */
export async function openFleet(step: TargetJob): Promise<Fleet> {
  const { filePatterns, file, only } = step.inputs;
  const files = filePatterns.length > 0 ? await findFiles(filePatterns) : [file];
  assertWithinLimit(files.length, 'files');
  const engine = await Engine.open(step);
  engine.keepCompiledCode();
  const all = await checkFiles(
    step,
    engine,
    files.map((each) => ({ file: each, only: [] })),
  );
  const targets = selectTargets(all, { ...step.inputs, environment: step.environment });
  step.log.print(remarksOn(all, targets).join('\n'));
  // A manifest that `only` leaves out must not make the step install its tools.
  const alike = groupBy(targets, (target) => JSON.stringify([target.file, target.only])).values();
  const checks = only.length > 0 ? await checkFiles(step, engine, narrowingsOf(step, alike)) : all;
  return {
    step,
    engine,
    jobs: await Promise.all(targets.map((target) => jobFor(step, target))),
    checks: checks
      .filter((check) => targets.some((target) => target.file === check.file))
      .map(({ document }) => document),
  };
}

/** One document for all the files. */
export function checkOf({ checks }: Fleet): CheckDocument {
  const problems = checks.flatMap((check) => check.problems);
  return {
    formatVersion: DOCUMENT_FORMAT,
    kind: 'check',
    ok: true,
    problems: uniqBy(problems, (problem) => JSON.stringify(problem)),
    manifests: checks.flatMap(({ manifests }) => manifests),
    tools: [...new Set(checks.flatMap(({ tools }) => tools))],
    ...(checks.some((check) => check.standaloneKustomize) && { standaloneKustomize: true }),
  };
}

/** What is deployed on each target, in their order, with one process for each file. A failure is a row's `error`. */
export async function readStatuses({ step, engine }: Fleet, named: NamedTarget[]): Promise<TargetStatus[]> {
  const targets = named.map(({ file, environment }) => ({ file, environment, only: [] }));
  const narrowings = narrowingsOf(step, groupBy(targets, ({ file }) => file).values());
  const answers = await inParallel(step, narrowings, async (narrowing) => {
    const read = onFile(step, engine, narrowing, (each) => each.status());
    return [narrowing.file, await read.catch((thrown: unknown) => failureOf(thrown, step.signal))] as const;
  });
  const byFile = new Map(answers);
  return targets.map(({ file, environment }) => {
    const answer = byFile.get(file);
    const row = answer && 'targets' in answer && answer.targets.find((each) => each.environment === environment);
    const error = answer && 'code' in answer ? answer : { code: 'internal' as const, message: 'It has no status.' };
    return row || unreadStatus({ file, environment }, error);
  });
}
