// A repository on the GitHub stand-in and its targets on the cluster. It takes steps, and checks the invariants after each.
import type { FileChanges, PullRequest } from '../../support/github/repository.ts';
import type { GitHub } from '../../support/github/server.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { changesBetween, revisionsBetween } from './cluster.ts';
import { type Edit, edited } from './edits.ts';
import { describeFault, type Fault } from './faults.ts';
import { ENVIRONMENT_NAMES, environmentOf, filesOf, PREVIEW_HOST, projectFor } from './fleet.ts';
import { FleetMemory, fleetViolationsOf } from './fleet-invariants.ts';
import type { JobOptions, Situation, Step } from './generator.ts';
import { violationsOf } from './invariants.ts';
import { inputsOf, type Job, observe, type Run } from './jobs.ts';
import { type Observation, type Request, tookPart } from './observation.ts';
import { previewNamespace, previewViolationsOf, runPreview } from './previews.ts';
import { describeProject, type Project } from './project.ts';
import { Target } from './target.ts';

type StepOf<Kind> = Extract<Step, { kind: Kind }>;
type Outcome = Situation['jobs'][number]['outcome'];
type PastJob = Job & { outcome: Outcome; run?: Run };
type OpenPull = { pull: PullRequest; edits: Edit[]; image?: string; planned: Project };

/** A target that cannot become healthy is waited for this long. */
const HEALTH_TIMEOUT = '90s';

const describeEdits = (edits: Edit[]) => edits.map(({ text }) => text).join('; ') || 'no change to the source';

function detailsOf({ before, after, held }: Observation): Record<string, string[]> {
  const changes = changesBetween(before, after).map(({ action, object }) => `${action} ${object.name}`);
  const revisions = revisionsBetween(before, after).map(
    ({ manifest, number, type, status }) => `${manifest} ${number} (${type}, ${status})`,
  );
  return { changes, revisions, held };
}

function outcomeOf({ green, observations }: Run): Outcome {
  const stopped = observations.filter((each) => !each.green);
  const began = stopped.some((each) => each.fault || Object.values(detailsOf(each)).flat().length > each.held.length);
  return green ? 'green' : began ? 'failed' : 'refused';
}

function throwIfAny(violations: string[], log: string): void {
  if (violations.length > 0) throw new Error(`${violations.join('\n')}\n\nThe job's log:\n${log}`);
}

export class World {
  /** What has happened so far, for the message of a failure. */
  readonly history: string[] = [];
  /** Also those that the project does not have yet. */
  readonly targets: Target[];
  readonly #fleetMemory: FleetMemory;
  readonly #open = new Map<number, OpenPull>();
  readonly #previewed = new Set<PullRequest>();
  readonly #jobs: PastJob[] = [];
  #position = 0;
  #steps = 0;
  /** The target of the step that is being taken. */
  #target: Target;

  /** `project` is what the main branch has. Unless `inFleet`, the workflow has a step for each target. */
  constructor(
    readonly sandbox: Sandbox,
    readonly github: GitHub,
    readonly signal: AbortSignal,
    private project: Project,
    private inFleet: boolean,
  ) {
    this.targets = (project.environments ? ENVIRONMENT_NAMES : ['']).map((name) => new Target(sandbox, name));
    this.#target = this.targets[0];
    this.#fleetMemory = new FleetMemory(Object.fromEntries(this.targets.map(({ name, memory }) => [name, memory])));
    this.#note(...describeProject(project));
  }

  get namespaces(): string[] {
    const previews = [...this.#previewed].map((pull) => previewNamespace(this.sandbox.id, pull));
    return [...this.targets.map(({ place }) => place.namespace), ...previews];
  }

  /** How things stand for a step that is about the target `name`. */
  situation(name?: string): Situation {
    const { cluster } = this.#targetNamed(name);
    const targets = cluster.manifests.map(({ name, revisions }): [string, number[]] => [
      name,
      revisions.slice(0, -1).flatMap(({ number, status }) => (status === 'succeeded' ? number : [])),
    ]);
    return {
      project: this.project,
      inFleet: this.inFleet,
      open: [...this.#open].map(([number, { image }]) => ({ number, image })),
      jobs: this.#jobs.map(({ outcome, run, request: { command, position } }) => ({
        outcome,
        command,
        hasDigest: run?.digest !== undefined && command === 'apply' && position === this.#position,
      })),
      rollbackTargets: new Map(targets.filter(([, numbers]) => numbers.length > 0).sort()),
      editable: cluster.objects.map(({ name }) => name).filter((name) => /^(map|secret)-[a-z]$/.test(name)),
    };
  }

  /** Throws if the step breaks an invariant. */
  take(step: Step): Promise<void> {
    this.#steps++;
    this.#target = this.#targetNamed(step.target);
    return (this[step.kind] as (step: Step) => Promise<void>)(step);
  }

  async open({ edits, image, fault }: StepOf<'open'>): Promise<void> {
    const planned = edited(this.project, edits);
    const pull = this.github.repository.open(this.#filesChangedFor(planned));
    // Otherwise a manifest that loses its last object would be refused.
    pull.labels.push('tazuna:allow-destructive');
    this.#open.set(pull.number, { pull, edits, image, planned });
    this.#say(`open #${pull.number}: ${describeEdits(edits)}`);
    await this.#plan({ pull, edits, image, planned }, fault);
  }

  async update({ pull: number }: StepOf<'update'>): Promise<void> {
    const open = this.#open.get(number) as OpenPull;
    this.#say(`update the branch of #${number}`);
    open.pull.changes = [];
    open.planned = edited(this.project, open.edits);
    this.github.repository.addCommit(open.pull, this.#filesChangedFor(open.planned));
    await this.#plan(open);
  }

  async preview({ pull: number }: StepOf<'preview'>): Promise<void> {
    const { pull, planned } = this.#open.get(number) as OpenPull;
    this.#say(`preview #${number}`);
    this.#previewed.add(pull);
    await this.#preview(pull, planned);
  }

  async merge({ pull: number, method, job }: StepOf<'merge'>): Promise<void> {
    const { pull, edits } = this.#open.get(number) as OpenPull;
    this.#open.delete(number);
    this.#say(`merge #${number}`);
    // Git merges lines, and the stand-in whole files. So the edits are made again, on the tip.
    pull.changes = [this.#commit(edits)];
    const restructures = edits.some((edit) => edit.restructures);
    for (const { memory } of this.targets) memory.noteMerge(number, this.#position, restructures);
    await this.#deploy(this.github.repository.merge(pull, method), job, { pull: number });
    if (this.#previewed.delete(pull)) await this.#preview(pull, this.project);
  }

  async push({ edits, job }: StepOf<'push'>): Promise<void> {
    this.#say(`push to main: ${describeEdits(edits)}`);
    for (const { memory } of this.targets) memory.disturbances++;
    await this.#deploy(this.github.repository.push(this.#commit(edits)), job);
  }

  async rerun({ job: index }: StepOf<'rerun'>): Promise<void> {
    const [job] = this.#jobs.splice(index, 1);
    this.#say(`rerun the ${job.request.command} of run ${job.event.runId}`);
    await this.#run({ ...job, isRerun: true });
  }

  async digest(): Promise<void> {
    const { request, parts, run } = this.#jobs.at(-1) as PastJob;
    this.#say("apply the refused job's digest");
    const { image, only, inFleet } = request;
    const targets = parts.map(({ target }) => target);
    const inputs = { 'plan-digest': run?.digest ?? '' };
    const job = this.#job('apply', { image, only, inFleet, byHand: 'digest' }, targets, this.#dispatch(), inputs);
    for (const [index, part] of job.parts.entries()) part.request.digest = run?.observations[index].plan.digest;
    await this.#run(job);
  }

  async override({ job }: StepOf<'override'>): Promise<void> {
    this.#say('override the gates');
    await this.#deploy(this.#dispatch(), job, { byHand: 'override' }, { 'override-reason': 'Agreed with the team' });
  }

  async rollback({ manifest, revision, fault, inFleet }: StepOf<'rollback'>): Promise<void> {
    this.#say(`roll back ${manifest}`);
    const targets = inFleet ? this.#targetsOf(this.project) : [this.#target];
    const request = { only: manifest, revision, inFleet };
    await this.#run(
      this.#job('rollback', request, targets, this.#dispatch(), { 'override-reason': 'Incident' }),
      fault,
    );
  }

  async destroy({ only, fault }: StepOf<'destroy'>): Promise<void> {
    this.#say('destroy');
    await this.#run(this.#job('destroy', { only }, [this.#target], this.#dispatch()), fault);
  }

  /** Edits or deletes an object in the cluster. One that the source has dropped is replaced by a stranger's. */
  async meddle({ object: name, how }: StepOf<'meddle'>): Promise<void> {
    const action = this.project.items.some((item) => item.name === name) ? how : 'replace';
    this.#say(`someone ${action}s ${name} in ${this.#target.name || 'the cluster'}`);
    await this.#target.meddle(name, action);
  }

  async switch(): Promise<void> {
    this.#say('switch from a step for each target to one for the fleet');
    this.inFleet = true;
  }

  #say(step: string): void {
    this.history.push(`${this.#steps}. ${step}`);
  }

  #note(...lines: string[]): void {
    this.history.push(...lines.map((line) => `     ${line}`));
  }

  #dispatch() {
    return this.github.repository.branchEvent('workflow_dispatch');
  }

  #targetNamed(name?: string): Target {
    return this.targets.find((target) => target.name === name) ?? this.targets[0];
  }

  #targetsOf(project: Project): Target[] {
    return this.targets.filter(({ name }) => !name || environmentOf(project, name));
  }

  #job(command: Request['command'], rest: Partial<Request>, targets: Target[], event: Job['event'], inputs = {}): Job {
    const request = { command, project: this.project, position: this.#position, commit: event.sha, ...rest };
    const parts = targets.map((target) => ({
      target,
      request: { ...request, target: target.name, project: projectFor(request.project, target.name) },
    }));
    const waits = command === 'apply' && this.project.environments;
    return { request, parts, event, inputs: { ...inputs, ...(waits && { timeout: HEALTH_TIMEOUT }) } };
  }

  /** The jobs that the workflow has for an event: one for the fleet, or one for each target. */
  #workflow(command: Request['command'], rest: Partial<Request>, event: Job['event'], inputs = {}): Job[] {
    const { inFleet } = this;
    const targets = this.#targetsOf(rest.project ?? this.project);
    const groups = inFleet ? [targets] : targets.map((target) => [target]);
    return groups.map((group) => this.#job(command, { ...rest, inFleet }, group, event, inputs));
  }

  #filesChangedFor(project: Project): FileChanges {
    const removed = Object.keys(this.github.repository.tip().files).map((path) => [path, null]);
    return { ...Object.fromEntries(removed), ...filesOf(project, this.sandbox) };
  }

  #commit(edits: Edit[]): FileChanges {
    this.project = edited(this.project, edits);
    this.#position++;
    if (edits.length > 0) this.#note(...describeProject(this.project));
    return this.#filesChangedFor(this.project);
  }

  async #plan({ pull, planned, image }: OpenPull, fault?: Fault): Promise<void> {
    const request = { project: planned, pull: pull.number, image };
    for (const job of this.#workflow('plan', request, this.github.repository.pullRequestEvent(pull))) {
      await this.#run(job, fault);
    }
  }

  async #preview(pull: PullRequest, project: Project): Promise<void> {
    const run = await runPreview(this, this.#targetsOf(this.project), pull, projectFor(project, PREVIEW_HOST));
    this.#note(`the preview's ${run.isClosed ? 'removal' : 'deploy'}: ${run.green ? 'green' : 'failed'}`);
    throwIfAny(previewViolationsOf(run), run.log);
  }

  async #deploy(event: Job['event'], options?: JobOptions, rest: Partial<Request> = {}, given = {}): Promise<void> {
    const { image, autoRollback, fault } = options ?? {};
    // The merge may have renamed or dropped the manifest that was chosen.
    const only = this.project.manifests.find(({ name }) => name === options?.only)?.name;
    const inputs = { ...given, ...(autoRollback && { 'auto-rollback': 'true' }) };
    const passed: string[] = [];
    for (const job of this.#workflow('apply', { image, only, ...rest }, event, inputs)) {
      // As `needs` does, for a job that has one target.
      const { name } = job.parts[0].target;
      const mayStart = (environmentOf(this.project, name)?.after ?? []).every((each) => passed.includes(each));
      if (options && mayStart && (await this.#run(job, fault))) passed.push(name);
      if (options) continue;
      this.#note(`run ${event.runId} is dropped`);
      this.#jobs.push({ ...job, outcome: 'dropped' });
    }
  }

  #describe(job: Job, run: Run, fault?: Fault): void {
    const hit = fault && run.observations.some((each) => each.fault);
    const noteLists = (lists: Record<string, string[]>, indent: string) => {
      for (const [name, list] of Object.entries(lists))
        if (list.length > 0) this.#note(`${indent}${name}: ${list.join(', ')}`);
    };
    this.#note(`run ${job.event.runId}: ${outcomeOf(run)}`);
    const inputs = Object.entries(inputsOf(job)).flatMap((pair) => (pair[0] === 'timeout' ? [] : pair.join(': ')));
    const where = this.#target.name && ` in ${this.#target.name}`;
    noteLists({ inputs, fault: hit ? [describeFault(fault) + where] : [] }, '  ');
    for (const observation of run.observations) {
      const { request, entry } = observation;
      if (request.inFleet && entry?.outcome !== 'planned') this.#note(`  ${request.target}: ${entry?.outcome ?? '-'}`);
      noteLists(detailsOf(observation), request.inFleet ? '    ' : '  ');
    }
    if (run.errors) this.#note(`  ${run.errors.split('\n')[0]}`);
  }

  /** Resolves to whether the job is green. */
  async #run(job: Job, fault?: Fault): Promise<boolean> {
    const run = await observe(this, job, fault && { ...fault, target: this.#target.name });
    this.#describe(job, run, fault);
    const parts = job.parts.map(({ target }, index) => ({ target, observation: run.observations[index] }));
    const active = parts.filter(({ observation }) => tookPart(observation));
    const violations = [
      ...active.flatMap(({ target: { name, memory }, observation }) =>
        violationsOf(observation, memory).map((violation) => (name ? `in ${name}, ${violation}` : violation)),
      ),
      ...(run.fleet ? fleetViolationsOf(run.fleet, this.#fleetMemory) : []),
    ];
    throwIfAny(violations, run.log);
    if (run.fleet) this.#fleetMemory.learn(run.fleet);
    for (const { target, observation } of active) target.memory.learn(observation);
    for (const { target, observation } of parts) target.cluster = observation.after;
    if (job.request.command !== 'plan') this.#jobs.push({ ...job, outcome: outcomeOf(run), run });
    return run.green;
  }
}
