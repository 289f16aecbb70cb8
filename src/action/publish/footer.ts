import type { ErrorReport } from '../../base/errors.ts';
import { errorMarkdown } from '../../report/markdown/error.ts';
import type { MarkdownOptions } from '../../report/markdown/fit.ts';
import { codeSpan } from '../../report/markdown/markup.ts';
import { shortSha, type WorkflowRun } from '../workflow/event.ts';
import type { View } from './outputs.ts';
import type { StepJob } from './review-targets.ts';

/** The last line of every report. `lead` is Markdown that goes before the commit. */
export function reportFooter(run: WorkflowRun, lead?: string, digest?: string): Omit<MarkdownOptions, 'limit'> {
  const commit = run.pullRequest?.state === 'open' ? run.pullRequest.head : run.commit;
  const parts = [lead, `commit ${shortSha(commit)}`, digest && `digest ${codeSpan(digest)}`, `[run](${run.url})`];
  return {
    footer: parts.filter(Boolean).join(' · '),
    overflowAdvice: `The [run](${run.url}) has the rest, in its summary and its log.`,
  };
}

/** Replaces the `lead` in the footer of a rendered report. */
export function withLead(report: string, lead: string | undefined): string {
  return report.trimEnd().replace(/(?<=\n)(?:.* · )?(?=commit \w+ · .*$)/, () => (lead ? `${lead} · ` : ''));
}

/** The title names the step's label, since a failure may come before the cluster is known. */
export function failureView({ identity, run }: StepJob, command: string, error: ErrorReport): View {
  const title = `Tazuna ${command} failed${identity.label && ` for ${identity.label}`}`;
  return (limit) => errorMarkdown(error, { limit, title, ...reportFooter(run) });
}
