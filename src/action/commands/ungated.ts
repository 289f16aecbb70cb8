// The commands that pass no gate. Each runs one command of the engine.

import { TazunaError } from '../../base/errors.ts';
import type { ResultDocument } from '../../contract/documents.ts';
import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { asDeployment } from '../publish/deployment.ts';
import type { TargetResult } from '../publish/publish.ts';
import { withRollbackAdvice } from './workflow-advice.ts';

export async function check(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'check', document: await engine.check() };
}

export async function drift(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'drift', document: await engine.drift() };
}

export function manifestToRollBack({ inputs }: TargetJob): string {
  const [manifest, ...others] = inputs.only;
  if (manifest && others.length === 0) return manifest;
  throw new TazunaError('usage', 'rollback takes one manifest.', { remedy: 'Name it in the only input.' });
}

export async function rollBackWith(job: TargetJob, engine: Engine, manifest: string): Promise<ResultDocument> {
  return withRollbackAdvice(await asDeployment(job, 'rollback', () => engine.rollback(manifest)), manifest, job);
}

export async function rollback(job: TargetJob): Promise<TargetResult> {
  const manifest = manifestToRollBack(job);
  return { job, kind: 'result', document: await rollBackWith(job, await Engine.open(job), manifest) };
}

export async function destroy(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'result', document: await asDeployment(job, 'destroy', () => engine.destroy()) };
}
