// Phrases that the text and Markdown views share.

import { formatDuration } from '../base/duration.ts';
import type { Problem } from '../base/errors.ts';
import {
  CHANGE_ACTIONS,
  type Diagnosis,
  type HealthNotice,
  type HeldChange,
  type ManifestDocument,
  PAST_TENSE,
  type PlanDocument,
  type ResultDocument,
  type StepDocument,
} from '../contract/documents.ts';
import { isSyncHook } from '../objects/helmfile-release.ts';

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** An error without a position. It is listed under the failure's message without a severity label. */
export function isBareError({ severity, file }: Problem): boolean {
  return severity === 'error' && !file;
}

type Count = [count: number, words: string];

/** Joins the counts that are not zero. */
export function countsText(counts: Count[]): string {
  return counts.flatMap(([count, words]) => (count ? `${count} ${words}` : [])).join(', ');
}

/** `1 to create, 2 to update`; empty when no object changes. */
export function plannedCounts({ summary, manifests }: PlanDocument): string {
  const commands = manifests.flatMap(({ changes }) => changes).filter(isSyncHook);
  return countsText([
    ...CHANGE_ACTIONS.map((action): Count => [summary[action], `to ${action}`]),
    [commands.length, 'to run'],
  ]);
}

/** `chart redis 1.0.0 → 1.1.0`; undefined unless the version changes. */
export function chartChange({ chart, status }: ManifestDocument): string | undefined {
  if (status !== 'deploy' || !chart?.previousVersion || chart.previousVersion === chart.version) return undefined;
  return `chart ${chart.name} ${chart.previousVersion} → ${chart.version}`;
}

/** `1 created, 1 failed, 2 not attempted`; empty when nothing was written and nothing failed. */
export function resultCounts(result: ResultDocument): string {
  const done = result.steps.filter(({ outcome, incidental }) => outcome === 'done' && !incidental);
  const writes = done.filter(({ object }) => !isSyncHook(object));
  return countsText([
    ...CHANGE_ACTIONS.map(
      (action): Count => [writes.filter((step) => step.action === action).length, PAST_TENSE[action]],
    ),
    [done.length - writes.length, 'run'],
    ...unfinishedCounts(result),
  ]);
}

export function unfinishedCounts({ steps }: ResultDocument): Count[] {
  return [
    [steps.filter(({ outcome }) => outcome === 'failed').length, 'failed'],
    [steps.filter(({ outcome }) => outcome === 'ignored').length, 'failed but ignored'],
    [steps.filter(isSkippedWork).length, 'not attempted'],
  ];
}

/** Skipped waits are left out of reports, since the skipped write is listed already. */
export function isSkippedWork({ action, outcome }: StepDocument): boolean {
  return outcome === 'not-attempted' && action !== 'wait';
}

/** The words after the command's name: `succeeded`, `was refused`. */
export function outcomeWords({ outcome }: ResultDocument): string {
  return outcome === 'refused' || outcome === 'cancelled' ? `was ${outcome}` : outcome;
}

/** Undefined where nothing tracks green, and where the run's failure says why the target is not. */
export function describeGreen({ green, outcome }: ResultDocument): string | undefined {
  if (!green || outcome !== 'succeeded') return undefined;
  if (!green.isGreen) return `Not green: ${green.reason}.`;
  return green.soakedMs > 0 ? `Green after a soak of ${formatDuration(green.soakedMs)}.` : 'Green.';
}

export function stepVerb({ action, object }: StepDocument): string {
  if (isSyncHook(object)) return 'run';
  return action === 'wait' ? 'wait for' : action;
}

/** `Pod api-1, container app: CrashLoopBackOff`. */
function describeDiagnosis({ pod, container, reason }: Diagnosis): string {
  const place = [pod && `Pod ${pod}`, container && `container ${container}`].filter(Boolean).join(', ');
  return place ? `${place}: ${reason}` : reason;
}

/** A step's error, and its diagnosis unless the error tells that too. */
export function causesOf({ error = '', diagnosis }: StepDocument): string[] {
  const addsDetail = diagnosis && !(error.includes(diagnosis.reason) && error.includes(diagnosis.pod ?? ''));
  return [error, addsDetail ? describeDiagnosis(diagnosis) : ''].filter(Boolean);
}

/** The objects that need attention although they did not fail the run, in titled lists. No list is empty. */
export function healthNoticesOf(result: ResultDocument): { title: string; notices: HealthNotice[] }[] {
  return [
    { title: 'Paused, waiting for a person', notices: result.paused ?? [] },
    { title: 'Unchanged, but not healthy', notices: result.unhealthy ?? [] },
    { title: 'Warnings from the server', notices: result.serverWarnings ?? [] },
  ].filter(({ notices }) => notices.length > 0);
}

/** `update env LOG_LEVEL`. */
export function describeHeld({ verb, row, item }: HeldChange): string {
  return `${verb} ${row} ${item}`.trim();
}

export function describeRollback({ manifest, toRevision, error }: ResultDocument['rollbacks'][number]): string {
  return error === undefined
    ? `Rolled ${manifest} back to revision ${toRevision}.`
    : `Could not roll ${manifest} back to revision ${toRevision}: ${error}`;
}
