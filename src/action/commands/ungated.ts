// The commands that pass no gate. Each runs one command of the engine.

import { TazunaError } from '../../base/errors.ts';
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

export async function rollback(job: TargetJob): Promise<TargetResult> {
  const [manifest, ...others] = job.inputs.only;
  if (!manifest || others.length > 0) {
    throw new TazunaError('usage', 'rollback takes one manifest.', { remedy: 'Name it in the only input.' });
  }
  const engine = await Engine.open(job);
  const result = await asDeployment(job, 'rollback', () => engine.rollback(manifest));
  return { job, kind: 'result', document: withRollbackAdvice(result, manifest, job) };
}

export async function destroy(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'result', document: await asDeployment(job, 'destroy', () => engine.destroy()) };
}
