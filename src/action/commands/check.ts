import { Engine } from '../engine/engine.ts';
import type { TargetJob } from '../engine/job.ts';
import type { TargetResult } from '../publish/publish.ts';

export async function check(job: TargetJob): Promise<TargetResult> {
  const engine = await Engine.open(job);
  return { job, kind: 'check', document: await engine.check() };
}
