import { codeSpan } from '../../report/markdown/markup.ts';
import { shortSha, type WorkflowRun } from '../workflow/event.ts';

/** How every report ends. `lead` is Markdown. */
export function reportEnding(
  run: WorkflowRun,
  { lead, digest }: { lead?: string; digest?: string } = {},
): { footer: string; overflowAdvice: string } {
  const commit = run.pullRequest?.state === 'open' ? run.pullRequest.head : run.commit;
  const parts = [lead, `commit ${shortSha(commit)}`, digest && `digest ${codeSpan(digest)}`, `[run](${run.url})`];
  return {
    footer: parts.filter(Boolean).join(' · '),
    overflowAdvice: `The [run](${run.url}) has the rest, in its summary and its log.`,
  };
}

/** A report that `reportEnding` ended, with another lead. */
export function withLead(report: string, lead: string | undefined): string {
  return report.trimEnd().replace(/(?<=\n)(?:.* · )?(?=commit \w+ · .*$)/, () => (lead ? `${lead} · ` : ''));
}

/** A heading for a failure, which may have come before the cluster was known. */
export function failureTitle(command: string, label: string): string {
  return `Tazuna ${command} failed${label && ` for ${label}`}`;
}
