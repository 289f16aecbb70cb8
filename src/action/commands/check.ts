import type { ErrorReport } from '../../base/errors.ts';
import { checkMarkdown } from '../../report/markdown/check.ts';
import { Engine } from '../engine/engine.ts';
import type { Job } from '../engine/job.ts';
import { reportEnding } from '../publish/framing.ts';
import { annotate, writeSummary } from '../workflow/log.ts';

export async function check(job: Job): Promise<ErrorReport | undefined> {
  const document = await (await Engine.open(job)).check();
  await writeSummary((limit) => checkMarkdown(document, { limit, ...reportEnding(job.run) }));
  const { ok, problems } = document;
  if (!ok) return { code: 'config', message: `${job.inputs.file} is not valid.`, problems };
  annotate(problems);
  return undefined;
}
