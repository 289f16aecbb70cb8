// The commands that a person starts by hand, and that work from the cluster's state without rendering.
import { type ErrorReport, TazunaError } from '../../base/errors.ts';
import { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { asDeployment } from '../publish/deployment.ts';
import { publishResult } from '../publish/result.ts';

export async function rollback(job: Job): Promise<ErrorReport | undefined> {
  const [manifest, ...others] = job.inputs.only;
  if (!manifest || others.length > 0) {
    throw new TazunaError('usage', 'rollback takes one manifest.', { remedy: 'Name it in the only input.' });
  }
  const engine = await Engine.open(job);
  const result = await asDeployment(job, 'rollback', () => engine.rollback(manifest));
  if (result.error?.code === 'destructive') result.error.remedy = 'To allow that, give an override-reason.';
  return publishResult(job, result);
}

export async function destroy(job: Job): Promise<ErrorReport | undefined> {
  const engine = await Engine.open(job);
  return publishResult(job, await asDeployment(job, 'destroy', () => engine.destroy()));
}
