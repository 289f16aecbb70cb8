// The engine's commands, as the inputs spell them.
import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import * as core from '@actions/core';
import { TazunaError } from '../../base/errors.ts';
import type {
  CheckDocument,
  DriftDocument,
  EngineDocument,
  PlanDocument,
  ResultDocument,
} from '../../contract/documents.ts';
import type { ReviewDocument } from '../../contract/review.ts';
import { annotate } from '../workflow/log.ts';
import type { Job } from './job.ts';
import { placeKubeconfig } from './kubeconfig.ts';
import { type DocumentOf, documentOf, type EngineProcess, engineEnvironment, failureOf, runEngine } from './process.ts';

/** What an apply may do. The engine holds to it when it plans again under its lock. */
export interface Permit {
  /** Absent when any change may go. */
  within?: PlanDocument | ReviewDocument;
  digest?: string;
  allowDestructive: boolean;
  /** The commits that the gates took to be deployed, wholly or in part. */
  ifDeployed?: string[];
}

type Flags = Record<string, string | string[] | boolean | undefined>;

/** `--name=value` in one argument, so that no value can pass for a flag. */
function spell(flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === 'boolean') return value ? [`--${name}`] : [];
    return [value ?? []].flat().map((item) => `--${name}=${item}`);
  });
}

export class Engine {
  private readonly job: Job;
  private readonly process: EngineProcess;

  private constructor(job: Job, env: NodeJS.ProcessEnv) {
    this.job = job;
    this.process = { path: job.enginePath, env, signal: job.signal };
  }

  /** For commands that work from the cluster's state. */
  static async open(job: Job): Promise<Engine> {
    const { kubeconfig, secretKey, token } = job.inputs;
    const env = engineEnvironment(job.env, token);
    if (secretKey) env.NELM_SECRET_KEY = secretKey;
    if (kubeconfig) env.KUBECONFIG = await placeKubeconfig(kubeconfig, job.privateFolder, core.setSecret);
    return new Engine(job, env);
  }

  /** For commands that render: checks the file, and installs the programs that it needs. */
  static async openForRendering(job: Job): Promise<Engine> {
    const engine = await Engine.open(job);
    const { ok, problems, tools } = await engine.check();
    if (!ok) throw new TazunaError('config', `${job.inputs.file} is not valid.`, { problems });
    annotate(problems);
    const { env } = engine.process;
    const { toolVersions: versions, toolsMirror: mirror } = job.inputs;
    const { ensureTools } = await import('../tools/ensure-tools.ts');
    const folders = await ensureTools(tools, { versions, mirror, env });
    const path = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
    env[path] = [...folders, env[path]].join(delimiter);
    return engine;
  }

  check(): Promise<CheckDocument> {
    return this.ask('check', ['check'], this.selection);
  }

  /** Renders without a cluster, and discards the objects. */
  async build(): Promise<void> {
    const exit = await runEngine(this.process, this.argumentsOf(['build'], this.selection));
    if (exit.status !== 0) throw failureOf(exit);
  }

  plan(): Promise<PlanDocument> {
    return this.ask('plan', ['plan'], this.planning);
  }

  async apply({ within, digest, allowDestructive, ifDeployed }: Permit): Promise<ResultDocument> {
    const { inputs, privateFolder } = this.job;
    const file = join(privateFolder, 'reviewed.json');
    if (within) await writeFile(file, JSON.stringify(within));
    return this.ask('result', ['apply'], {
      ...this.planning,
      ...this.writing,
      plan: within && file,
      'plan-digest': digest,
      'allow-destructive': allowDestructive,
      'if-deployed': ifDeployed && (ifDeployed.join(',') || 'none'),
      'auto-rollback': inputs.autoRollback,
    });
  }

  rollback(manifest: string): Promise<ResultDocument> {
    const { revision, overrideReason } = this.job.inputs;
    const flags = { ...this.writing, 'allow-destructive': overrideReason !== undefined };
    return this.ask('result', ['rollback'], flags, ['--', manifest, ...(revision ? [revision] : [])]);
  }

  destroy(): Promise<ResultDocument> {
    const { timeout, skipUninstallHooks } = this.job.inputs;
    return this.ask('result', ['destroy'], { ...this.selection, force: true, timeout, 'no-hooks': skipUninstallHooks });
  }

  drift(): Promise<DriftDocument> {
    return this.ask('drift', ['state', 'drift'], this.selection);
  }

  private get selection(): Flags {
    return { tags: this.job.inputs.tags, only: this.job.inputs.only };
  }

  private get planning(): Flags {
    const { prune, images, forceAdoption, skipUninstallHooks } = this.job.inputs;
    const { commit } = this.job.run;
    return {
      ...this.selection,
      commit,
      sync: true,
      prune,
      image: images,
      'force-adoption': forceAdoption,
      'skip-uninstall-hooks': skipUninstallHooks,
    };
  }

  private get writing(): Flags {
    const { inputs, run } = this.job;
    return { actor: run.actor, 'override-reason': inputs.overrideReason, timeout: inputs.timeout };
  }

  private argumentsOf(command: string[], flags: Flags): string[] {
    const { file, environment, context } = this.job.inputs;
    const common = { 'file-path': file, environment, context, 'log-level': core.isDebug() ? 'debug' : undefined };
    return [...command, ...spell({ ...common, ...flags, output: 'json' })];
  }

  private async ask<Kind extends EngineDocument['kind']>(
    kind: Kind,
    command: string[],
    flags: Flags,
    operands: string[] = [],
  ): Promise<DocumentOf<Kind>> {
    return documentOf(await runEngine(this.process, [...this.argumentsOf(command, flags), ...operands]), kind);
  }
}
