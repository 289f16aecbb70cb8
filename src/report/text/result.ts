import { formatDuration } from '../../base/duration.ts';
import { oneLine } from '../../base/printable.ts';
import {
  type Diagnosis,
  type HealthNotice,
  PAST_TENSE,
  type ResultDocument,
  type StepDocument,
  type UnreviewedChange,
} from '../../contract/documents.ts';
import { isSyncHook } from '../../objects/helmfile-release.ts';
import { holdWarnings } from '../holds.ts';
import {
  causesOf,
  describeGreen,
  describeRollback,
  healthNoticesOf,
  isSkippedWork,
  outcomeWords,
  resultCounts,
  stepVerb,
} from '../wording.ts';
import { actionSign, hanging, joinParagraphs, type Paint, paintFor, slashedRef, type TextOptions } from './style.ts';

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [title, ...lines] : [];
}

function inManifest(manifest: string | undefined, paint: Paint): string {
  return manifest ? paint.dim(` [${oneLine(manifest)}]`) : '';
}

function stepLine(step: StepDocument, paint: Paint): string {
  return `  ${stepVerb(step)} ${slashedRef(step.object)}${inManifest(step.manifest, paint)}`;
}

function diagnosisLines(diagnosis: Diagnosis, paint: Paint): string[] {
  const quoted = (lines: string[]): string[] => lines.map((line) => `      ${paint.dim('|')} ${hanging(line, 8)}`);
  return [...section('    Events:', quoted(diagnosis.events)), ...section('    Logs:', quoted(diagnosis.logs))];
}

function failureLines(step: StepDocument, paint: Paint): string[] {
  return [
    stepLine(step, paint),
    ...causesOf(step).map((cause) => `    ${hanging(cause, 4)}`),
    ...(step.diagnosis ? diagnosisLines(step.diagnosis, paint) : []),
  ];
}

function appliedLines({ action, object, manifest, outcome }: StepDocument, paint: Paint): string[] {
  if (outcome !== 'done' || action === 'wait' || action === 'test') return [];
  const done = isSyncHook(object) ? 'run' : PAST_TENSE[action];
  return [`  ${actionSign(action, paint)} ${slashedRef(object)} ${done}${inManifest(manifest, paint)}`];
}

function unreviewedLines(change: UnreviewedChange, paint: Paint): string[] {
  return [
    `  ${actionSign(change.action, paint)} ${slashedRef(change)}${inManifest(change.manifest, paint)}`,
    ...change.reasons.map((reason) => `    ${oneLine(reason)}`),
  ];
}

function noticeLines(notices: HealthNotice[], paint: Paint): string[] {
  return notices.flatMap(({ manifest, object, reason }) => [
    `  ${slashedRef(object)}${inManifest(manifest, paint)}`,
    `    ${hanging(reason, 4)}`,
  ]);
}

/** What a run did. It repeats neither the plan nor `result.error`. */
export function resultText(result: ResultDocument, options: TextOptions): string {
  const paint = paintFor(options);
  const { steps, outcome, command } = result;
  const failures = (wanted: StepDocument['outcome']): string[] =>
    steps.filter((step) => step.outcome === wanted).flatMap((step) => failureLines(step, paint));
  // After a success the applied steps are not listed, since the printed plan shows them.
  const applied = (outcome === 'succeeded' ? [] : steps).flatMap((step) => appliedLines(step, paint));
  const skipped = steps.filter(isSkippedWork).map((step) => stepLine(step, paint));
  const unreviewed = result.unreviewed.flatMap((change) => unreviewedLines(change, paint));
  const headline = `${command.charAt(0).toUpperCase()}${command.slice(1)} ${outcomeWords(result)}`;
  const ending =
    outcome === 'refused'
      ? ': nothing was changed.'
      : ` after ${formatDuration(result.durationMs)}: ${resultCounts(result) || 'no object changed'}.`;
  const green = describeGreen(result);
  return joinParagraphs([
    section(paint.bold('Applied:'), applied),
    section(paint.bold('Not attempted:'), skipped),
    ...healthNoticesOf(result).map(({ title, notices }) =>
      section(paint.yellow(`${title}:`), noticeLines(notices, paint)),
    ),
    section(paint.yellow('Failed, but ignored:'), failures('ignored')),
    section(paint.red('Failed:'), failures('failed')),
    section(paint.red('Not in the reviewed plan:'), unreviewed),
    result.rollbacks.map((rollback) => hanging(describeRollback(rollback), 2)),
    holdWarnings(result).map((message) => `${paint.yellow('warning:')} ${hanging(message, 2)}`),
    [(outcome === 'succeeded' ? paint.green : paint.red)(headline) + ending, ...(green ? [oneLine(green)] : [])],
  ]);
}
