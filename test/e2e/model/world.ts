// A repository on the GitHub stand-in and a sandbox on the cluster. It takes steps, and checks the invariants after each.
import type { FileChanges, PullRequest } from '../../support/github/repository.ts';
import type { GitHub } from '../../support/github/server.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { type Cluster, changesBetween, EMPTY_CLUSTER, readCluster, revisionsBetween } from './cluster.ts';
import { type Edit, edited } from './edits.ts';
import type { Fault, JobOptions, Situation, Step } from './generator.ts';
import { violationsOf } from './invariants.ts';
import { inputsOf, type Job, observe } from './jobs.ts';
import { Memory } from './memory.ts';
import type { Request } from './observation.ts';
import { describeProject, filesOf, objectOf, type Project } from './project.ts';

type StepOf<Kind> = Extract<Step, { kind: Kind }>;
type PastJob = Job & { outcome: Situation['jobs'][number]['outcome']; digest?: string };

const describeEdits = (edits: Edit[]) => edits.map(({ text }) => text).join('; ') || 'no change to the source';

export class World {
  /** What has happened so far, for the message of a failure. */
  readonly history: string[] = [];
  readonly #memory = new Memory();
  readonly #open = new Map<number, { pull: PullRequest; edits: Edit[]; image?: string }>();
  readonly #jobs: PastJob[] = [];
  #cluster: Cluster = EMPTY_CLUSTER;
  #position = 0;
  #steps = 0;

  /** `project` is what the main branch has. */
  constructor(
    readonly sandbox: Sandbox,
    readonly github: GitHub,
    readonly signal: AbortSignal,
    private project: Project,
  ) {
    this.#note(...describeProject(project));
  }

  get situation(): Situation {
    const targets = this.#cluster.manifests.map(({ name, revisions }): [string, number[]] => [
      name,
      revisions.slice(0, -1).flatMap(({ number, status }) => (status === 'succeeded' ? number : [])),
    ]);
    return {
      project: this.project,
      open: [...this.#open].map(([number, { image }]) => ({ number, image })),
      jobs: this.#jobs.map(({ outcome, digest, request }) => ({
        outcome,
        hasDigest: digest !== undefined && request.command === 'apply' && request.position === this.#position,
      })),
      rollbackTargets: new Map(targets.filter(([, numbers]) => numbers.length > 0).sort()),
      editable: this.#cluster.objects.map(({ name }) => name).filter((name) => /^(map|secret)-[a-z]$/.test(name)),
    };
  }

  /** Throws if the step breaks an invariant. */
  take(step: Step): Promise<void> {
    this.#steps++;
    return (this[step.kind] as (step: Step) => Promise<void>)(step);
  }

  /** Puts an object that is not ours in the namespace. */
  async addStranger(name: string): Promise<void> {
    const object = objectOf({ name, manifest: '', values: { ALPHA: 'foreign' } });
    this.#memory.strangers.add((await this.sandbox.api.create(this.sandbox.placed(object))).metadata.uid);
    this.#memory.mayStay.add(name);
    this.#cluster = await readCluster(this.sandbox);
  }

  async open({ edits, image }: StepOf<'open'>): Promise<void> {
    const { repository } = this.github;
    const project = edited(this.project, edits);
    const pull = repository.open(this.#filesChangedFor(project));
    // Otherwise a manifest that loses its last object would be refused.
    pull.labels.push('tazuna:allow-destructive');
    this.#open.set(pull.number, { pull, edits, image });
    this.#say(`open #${pull.number}: ${describeEdits(edits)}`);
    const request = this.#request('plan', { project, pull: pull.number, image });
    await this.#run({ request, event: repository.pullRequestEvent(pull) });
  }

  async merge({ pull: number, method, job }: StepOf<'merge'>): Promise<void> {
    const { pull, edits } = this.#open.get(number) as { pull: PullRequest; edits: Edit[] };
    this.#open.delete(number);
    this.#say(`merge #${number}`);
    // Git merges lines, and the stand-in whole files. So the edits are made again, on the tip.
    pull.changes = [this.#commit(edits)];
    this.#memory.noteMerge(
      number,
      this.#position,
      edits.some(({ restructures }) => restructures),
    );
    await this.#deploy(this.github.repository.merge(pull, method), job, { pull: number });
  }

  async push({ edits, job }: StepOf<'push'>): Promise<void> {
    this.#say(`push to main: ${describeEdits(edits)}`);
    this.#memory.disturbances++;
    await this.#deploy(this.github.repository.push(this.#commit(edits)), job);
  }

  async rerun({ job: index }: StepOf<'rerun'>): Promise<void> {
    const [job] = this.#jobs.splice(index, 1);
    this.#say(`rerun the ${job.request.command} of run ${job.event.runId}`);
    await this.#run(job);
  }

  async digest(): Promise<void> {
    const { request, digest = '' } = this.#jobs.at(-1) as PastJob;
    this.#say("apply the refused job's digest");
    const { image, only } = request;
    await this.#deploy(this.#dispatch(), { image, only }, { byHand: 'digest', digest }, { 'plan-digest': digest });
  }

  async override({ job }: StepOf<'override'>): Promise<void> {
    this.#say('override the gates');
    await this.#deploy(this.#dispatch(), job, { byHand: 'override' }, { 'override-reason': 'Agreed with the team' });
  }

  async rollback({ manifest, revision, fault }: StepOf<'rollback'>): Promise<void> {
    this.#say(`roll back ${manifest}`);
    const request = this.#request('rollback', { only: manifest, revision });
    await this.#run({ request, event: this.#dispatch(), inputs: { 'override-reason': 'Incident' } }, fault);
  }

  async destroy({ only, fault }: StepOf<'destroy'>): Promise<void> {
    this.#say('destroy');
    await this.#run({ request: this.#request('destroy', { only }), event: this.#dispatch() }, fault);
  }

  /** Edits or deletes an object in the cluster. One that the source has dropped is replaced by a stranger's. */
  async meddle({ object: name, how }: StepOf<'meddle'>): Promise<void> {
    const { api } = this.sandbox;
    const object = this.sandbox.placed(objectOf({ name, manifest: '', values: { ALPHA: 'meddled' } }));
    const replaces = !this.project.items.some((item) => item.name === name);
    this.#say(`someone ${replaces ? 'replace' : how}s ${name} in the cluster`);
    this.#memory.disturbances++;
    await (how === 'edit' && !replaces ? api.patch(object, { data: object.data }) : api.delete(object));
    if (replaces) await this.addStranger(name);
    else this.#cluster = await readCluster(this.sandbox);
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

  #request(command: Request['command'], rest: Partial<Request>): Request {
    return { command, project: this.project, position: this.#position, ...rest };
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

  async #deploy(event: Job['event'], options?: JobOptions, rest: Partial<Request> = {}, inputs = {}): Promise<void> {
    const { image, autoRollback, fault } = options ?? {};
    // The merge may have renamed or dropped the manifest that was chosen.
    const only = this.project.manifests.find(({ name }) => name === options?.only)?.name;
    const request = this.#request('apply', { image, only, ...rest });
    const job = { request, event, inputs: { ...inputs, ...(autoRollback && { 'auto-rollback': 'true' }) } };
    if (options) return this.#run(job, fault);
    this.#note(`run ${event.runId} is dropped`);
    this.#jobs.push({ ...job, outcome: 'dropped' });
  }

  async #run(job: Job, fault?: Fault): Promise<void> {
    const observation = await observe(this, job, this.#cluster, fault);
    const { before, after, green, held, digest } = observation;
    const changes = changesBetween(before, after).map(({ action, object }) => `${action} ${object.name}`);
    const revisions = revisionsBetween(before, after).map(
      ({ manifest, number, type, status }) => `${manifest} ${number} (${type}, ${status})`,
    );
    const began = observation.fault || changes.length + revisions.length > 0;
    const outcome = green ? 'green' : began ? 'failed' : 'refused';
    const inputs = Object.entries(inputsOf(job)).map((pair) => pair.join(': '));
    const details = {
      inputs,
      fault: observation.fault ? [`${fault?.kind} after ${fault?.after}`] : [],
      changes,
      revisions,
      held,
    };
    this.#note(`run ${job.event.runId}: ${outcome}`);
    for (const [name, list] of Object.entries(details))
      if (list.length > 0) this.#note(`  ${name}: ${list.join(', ')}`);
    if (outcome === 'refused') this.#note(`  ${observation.errors.split('\n')[0]}`);

    const violations = violationsOf(observation, this.#memory);
    if (violations.length > 0) throw new Error(`${violations.join('\n')}\n\nThe job's log:\n${observation.log}`);
    this.#memory.learn(observation);
    this.#cluster = after;
    if (job.request.command !== 'plan') this.#jobs.push({ ...job, outcome, digest });
  }
}
