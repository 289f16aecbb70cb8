import { formatDuration } from '../../base/duration.ts';
import { enumerate } from '../../base/enumerate.ts';
import { printable, shorten } from '../../base/printable.ts';
import type { HealthNotice, ResultDocument, StepDocument } from '../../contract/documents.ts';
import { type ObjectRef, refId } from '../../objects/object.ts';
import { holdWarnings } from '../holds.ts';
import { plannedChanges, shownResultCounts, shownSteps } from '../shown-actions.ts';
import {
  causesOf,
  describeGreen,
  describeRollback,
  healthNoticesOf,
  isSkippedWork,
  outcomeWords,
  stepVerb,
} from '../wording.ts';
import { diffEntriesOf, diffsBlock } from './diffs.ts';
import { errorParts } from './error.ts';
import {
  type Block,
  fenceBlock,
  fitMarkdown,
  inOrder,
  listBlock,
  type MarkdownOptions,
  type Part,
  stack,
  titledList,
  whole,
} from './fit.ts';
import { nameCode, nameText, refMarkdown, sentence, targetMarkdown } from './phrases.ts';

const MOST_DIAGNOSED = 5;
const LONGEST_LOG_LINE = 500;
const MOST_LOG_LINES = 40;

function stepLine(step: StepDocument, verb = stepVerb(step)): string {
  return `${step.manifest ? `${nameText(step.manifest)}: ` : ''}${verb} ${refMarkdown(step.object)}`;
}

function failureLine(step: StepDocument): string {
  return stepLine(step) + (step.error ? `: ${sentence(step.error)}` : '');
}

function noticeLine({ manifest, object, reason }: HealthNotice): string {
  return `${nameText(manifest)}: ${refMarkdown(object)}: ${sentence(reason)}`;
}

/** Keeps the last lines, which usually show the cause. */
function tail(title: string, lines: string[]): string[] {
  const last = lines.slice(-MOST_LOG_LINES).map((line) => `  ${shorten(line, LONGEST_LOG_LINE)}`);
  return last.length > 0 ? ['', title, ...last] : [];
}

function failureBlock(step: StepDocument): Block {
  const { events = [], logs = [] } = step.diagnosis ?? {};
  const lines = [...causesOf(step), ...tail('Events:', events), ...tail('Logs:', logs)];
  const title = `**Failed** ${step.manifest ? 'in ' : 'to '}${stepLine(step)}`;
  return inOrder(whole(title), fenceBlock(printable(lines.join('\n'))));
}

function unreviewedLines({ plan, unreviewed }: ResultDocument): string[] {
  const planned = plannedChanges(plan);
  return unreviewed.map((change) => {
    const { renamedTo, destructive } = planned(change.action, change) ?? {};
    const reasons = change.reasons.length > 0 ? `: ${sentence(enumerate(change.reasons, 5))}` : '';
    const what =
      renamedTo && !destructive
        ? `rename ${refMarkdown(change)} to ${nameCode(renamedTo)}`
        : `${change.action} ${refMarkdown(change)}${reasons}`;
    return `${nameText(change.manifest)}: ${what}`;
  });
}

/** The diffs of the refused changes, for the person who decides whether to apply them anyway. */
function unreviewedDiffs({ plan, unreviewed }: ResultDocument): Block {
  const ids = new Set(unreviewed.map(refId));
  const isUnreviewed = (change: ObjectRef): boolean => ids.has(refId(change));
  return diffsBlock(plan.manifests.flatMap(({ name, changes }) => diffEntriesOf(name, changes.filter(isUnreviewed))));
}

/** All that goes below the heading. */
export function resultParts(result: ResultDocument): Part[] {
  const { steps, rollbacks, error } = result;
  const failed = steps.filter(({ outcome }) => outcome === 'failed');
  const diagnosed = failed
    .slice(0, MOST_DIAGNOSED)
    .map((step, rank) => ({ block: failureBlock(step), rank, share: 1 / Math.min(failed.length, MOST_DIAGNOSED) }));
  const ignored = steps.filter(({ outcome }) => outcome === 'ignored');
  const applied = shownSteps(result).map(({ step, action }) =>
    stepLine(step, action === 'run again' ? 'rerun' : action),
  );
  const notices = healthNoticesOf(result).map((list) => titledList(list.title, list.notices, noticeLine));
  const green = describeGreen(result);
  return [
    ...(error ? errorParts(error) : []),
    ...(green ? [{ block: whole(sentence(green)), rank: 1 }] : []),
    { block: listBlock(rollbacks, { line: (one) => `- ${sentence(describeRollback(one))}` }), rank: 1, share: 0.1 },
    { block: titledList('Rollbacks', holdWarnings(result), sentence), rank: 1, share: 0.1 },
    { block: titledList('Not in the reviewed plan', unreviewedLines(result), String), rank: 2, share: 0.25 },
    { block: unreviewedDiffs(result), rank: 5 },
    { block: stack(diagnosed), rank: 2, share: 0.25 },
    { block: titledList('More failures', failed.slice(MOST_DIAGNOSED), failureLine), rank: 4, share: 0.1 },
    ...notices.map((block) => ({ block, rank: 4, share: 0.1 })),
    { block: titledList('Failed, but ignored', ignored, failureLine), rank: 6, share: 0.05 },
    { block: titledList('Not attempted', steps.filter(isSkippedWork), stepLine, true), rank: 7, share: 0.05 },
    { block: titledList('Done', applied, String, true), rank: 8, share: 0.05 },
  ];
}

export function resultMarkdown(result: ResultDocument, options: MarkdownOptions): string {
  const counts =
    result.outcome === 'refused'
      ? '**Nothing was changed**'
      : `**${shownResultCounts(result) || 'No object changed'}** in ${formatDuration(result.durationMs)}`;
  return fitMarkdown(
    `### Tazuna ${result.command} ${outcomeWords(result)} for ${targetMarkdown(result.plan.target)}\n${counts}`,
    resultParts(result),
    options,
  );
}
