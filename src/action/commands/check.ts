import type { ErrorReport } from '../../model/errors.ts';
import { checkMarkdown } from '../../report/markdown/check.ts';
import { reportEnding } from '../comments/framing.ts';
import { Engine } from '../engine.ts';
import type { Job } from '../job.ts';
import { annotate, writeSummary } from '../workflow-output.ts';

export async function check(job: Job): Promise<ErrorReport | undefined> {
  const document = await (await Engine.open(job)).check();
  await writeSummary((limit) => checkMarkdown(document, { limit, ...reportEnding(job.run) }));
  const { ok, problems } = document;
  if (!ok) return { code: 'config', message: `${job.inputs.file} is not valid.`, problems };
  annotate(problems);
  return undefined;
}
