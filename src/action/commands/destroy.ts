import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import { asDeployment } from '../publish/deployment.ts';
import type { TargetResult } from '../publish/publish.ts';

export async function destroy(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'result', document: await asDeployment(job, 'destroy', () => engine.destroy()) };
}
