// Runs the engine's commands, with flags made from the inputs.
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import * as core from '@actions/core';
import { TazunaError } from '../../base/errors.ts';
import type {
  CheckDocument,
  DriftDocument,
  FleetStatusDocument,
  PlanDocument,
  ResultDocument,
} from '../../contract/documents.ts';
import { asListed, type PreviewEntry, type PreviewsDocument } from '../../contract/previews.ts';
import type { ReviewDocument } from '../../contract/review.ts';
import { annotate } from '../workflow/log.ts';
import type { TargetJob } from './job.ts';
import { placeKubeconfig } from './kubeconfig.ts';
import { documentOf, type EngineExit, engineEnvironment, exitError, runEngine } from './process.ts';
import { leftToWorkflow } from './targets.ts';

/** What an apply may do. The engine enforces this on the plan that it makes under its lock. */
export interface ApplyLimits {
  /** The changes that may be applied. Absent when any change may. */
  within?: PlanDocument | ReviewDocument;
  digest?: string;
  allowDestructive: boolean;
  /** The commits that were in the cluster when the gates ran. The engine refuses if that has changed. */
  ifDeployed?: string[];
  /** The preview to deploy, such as `pr-12`. */
  preview?: string;
}

/** Who reviewed a deploy. State records it with each revision. */
export interface Reviewers {
  pullRequests: number[];
  approvers: string[];
}

type Flags = Record<string, string | string[] | boolean | undefined>;

/** Each flag is one `--name=value` argument, so that a value cannot be read as a flag. */
function flagArguments(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? [`--${name}`] : [];
    return [value ?? []].flat().map((item) => `--${name}=${item}`);
  });
}

export function configError({ inputs }: TargetJob, { problems }: CheckDocument): TazunaError {
  return new TazunaError('config', `${inputs.file} is not valid.`, { problems });
}

/** The same for every attempt of one step. */
export function rollbackRunId({ id, step }: TargetJob['run']): string | undefined {
  return id ? [id, ...step].join('/') : undefined;
}

export class Engine {
  private readonly job: TargetJob;
  private readonly env: NodeJS.ProcessEnv;
  /** Of the whole step, so that a collector that is down delays it only once. */
  private readonly trace: { isLost: boolean };

  private constructor(job: TargetJob, env: NodeJS.ProcessEnv, trace = { isLost: false }) {
    this.job = job;
    this.env = env;
    this.trace = trace;
  }

  /** For commands that work from the cluster's state. */
  static async open(job: TargetJob): Promise<Engine> {
    const { secretKey, token } = job.inputs;
    const env = engineEnvironment(process.env, token);
    if (secretKey) env.NELM_SECRET_KEY = secretKey;
    if (job.kubeconfig) env.KUBECONFIG = await placeKubeconfig(job.kubeconfig, job.privateFolder, core.setSecret);
    return new Engine(job, env);
  }

  /** For commands that render: checks the file, and installs the programs that it needs. */
  static async openForRendering(job: TargetJob): Promise<Engine> {
    const engine = await Engine.open(job);
    const check = await engine.check();
    if (!check.ok) throw configError(job, check);
    for (const line of leftToWorkflow(job.environment ?? '', check.after)) job.log.print(line);
    await engine.prepare(check);
    return engine;
  }

  /** The engine for another job of the step, with the same kubeconfig and programs. */
  for(job: TargetJob): Engine {
    return new Engine(job, this.env, this.trace);
  }

  /** For a step that starts the engine many times: Node then compiles its code only once. */
  keepCompiledCode(): void {
    this.env.NODE_COMPILE_CACHE ??= join(this.job.privateFolder, 'compiled');
  }

  /** Shows the warnings of a check that passed, and installs the programs that it lists. */
  async prepare(check: CheckDocument): Promise<void> {
    annotate(check.problems);
    const { env } = this;
    const { toolVersions: versions, toolsMirror: mirror } = this.job.inputs;
    const { ensureTools } = await import('../tools/ensure-tools.ts');
    const folders = await ensureTools(check.tools, {
      versions,
      mirror,
      env,
      standaloneKustomize: check.standaloneKustomize,
    });
    const path = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
    env[path] = [...folders, env[path]].join(delimiter);
  }

  async check(): Promise<CheckDocument> {
    return documentOf(
      await this.run(['check'], { ...this.checking, environments: this.job.inputs.environments }),
      'check',
    );
  }

  /** Renders without a cluster, and discards the objects. */
  async build(): Promise<void> {
    const exit = await this.run(['build'], this.selection);
    if (exit.status !== 0) throw exitError(exit);
  }

  async plan(): Promise<PlanDocument> {
    return documentOf(await this.run(['plan'], { ...this.planning, 'shared-fingerprints': true }), 'plan');
  }

  async apply(
    { within, digest, allowDestructive, ifDeployed, preview }: ApplyLimits,
    reviewers?: Reviewers,
  ): Promise<ResultDocument> {
    const { inputs, privateFolder } = this.job;
    const file = join(privateFolder, 'reviewed.json');
    if (within) await writeFile(file, JSON.stringify(within));
    const exit = await this.run(['apply'], {
      ...this.planning,
      ...this.writing,
      preview,
      plan: within && file,
      'plan-digest': digest,
      'allow-destructive': allowDestructive,
      'if-deployed': ifDeployed && (ifDeployed.join(',') || 'none'),
      'auto-rollback': inputs.autoRollback,
      'pull-request': reviewers?.pullRequests.map(String),
      approver: reviewers?.approvers,
    });
    return documentOf(exit, 'result');
  }

  async rollback(manifest: string): Promise<ResultDocument> {
    const { revision, overrideReason } = this.job.inputs;
    const runId = rollbackRunId(this.job.run);
    const flags = { ...this.writing, 'allow-destructive': overrideReason !== undefined, 'run-id': runId };
    return documentOf(await this.run(['rollback'], flags, ['--', manifest, ...(revision ? [revision] : [])]), 'result');
  }

  async destroy(): Promise<ResultDocument> {
    const flags = { ...this.checking, ...this.writing, force: true, 'no-hooks': this.job.inputs.skipUninstallHooks };
    return documentOf(await this.run(['destroy'], flags), 'result');
  }

  async listPreviews(preview?: string): Promise<PreviewsDocument> {
    return documentOf(await this.run(['previews', 'list'], { preview }), 'previews');
  }

  async removePreviews(previews: PreviewEntry[]): Promise<PreviewsDocument> {
    const { inputs, run } = this.job;
    const flags = { actor: run.actor, timeout: inputs.timeout, 'no-hooks': inputs.skipUninstallHooks };
    return documentOf(await this.run(['previews', 'remove'], flags, ['--', ...previews.map(asListed)]), 'previews');
  }

  async drift(): Promise<DriftDocument> {
    return documentOf(await this.run(['state', 'drift'], this.selection), 'drift');
  }

  async status(): Promise<FleetStatusDocument> {
    const { environments } = this.job.inputs;
    return documentOf(await this.run(['status'], { environments, summary: environments.length === 0 }), 'fleet-status');
  }

  private get selection(): Flags {
    return { tags: this.job.inputs.tags, only: this.job.inputs.only };
  }

  private get checking(): Flags {
    return { ...this.selection, 'policy-file': this.job.inputs.policyFiles };
  }

  private get planning(): Flags {
    const { prune, images, forceAdoption, skipUninstallHooks } = this.job.inputs;
    return {
      ...this.checking,
      commit: this.job.run.commit,
      sync: true,
      prune,
      image: images,
      'optional-images': this.job.inFleet && images.length > 0,
      'force-adoption': forceAdoption,
      'skip-uninstall-hooks': skipUninstallHooks,
    };
  }

  private get writing(): Flags {
    const { inputs, run } = this.job;
    return { actor: run.actor, 'override-reason': inputs.overrideReason, timeout: inputs.timeout };
  }

  private async run(command: string[], flags: Flags, operands: string[] = []): Promise<EngineExit> {
    const { inputs, environment, context } = this.job;
    const logLevel = core.isDebug() ? 'debug' : undefined;
    const all = { 'file-path': inputs.file, environment, context, 'log-level': logLevel, ...flags, output: 'json' };
    const isTraced = !this.trace.isLost && !command.includes('check');
    const tracing = { 'otlp-endpoint': isTraced ? inputs.otlpEndpoint : undefined };
    const exit = await runEngine(this.job, this.env, [
      ...command,
      ...flagArguments({ ...all, ...tracing }),
      ...operands,
    ]);
    this.trace.isLost ||= exit.traceLost;
    return exit;
  }
}
