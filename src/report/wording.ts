// Phrases that the text and Markdown views share.

import type { Problem } from '../base/errors.ts';
import {
  CHANGE_ACTIONS,
  type Diagnosis,
  type HeldChange,
  type ManifestDocument,
  PAST_TENSE,
  type PlanDocument,
  type ResultDocument,
  type StepDocument,
} from '../contract/documents.ts';

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Under the message of a failure, such a problem is a plain list item. */
export function isBareError({ severity, file }: Problem): boolean {
  return severity === 'error' && !file;
}

/** `1 to create, 2 to update`; empty when no object changes. */
export function plannedCounts({ summary }: PlanDocument): string {
  return CHANGE_ACTIONS.flatMap((action) => (summary[action] ? [`${summary[action]} to ${action}`] : [])).join(', ');
}

/** `chart redis 1.0.0 → 1.1.0`; undefined unless the version changes. */
export function chartChange({ chart, status }: ManifestDocument): string | undefined {
  if (status !== 'deploy' || !chart?.previousVersion || chart.previousVersion === chart.version) return undefined;
  return `chart ${chart.name} ${chart.previousVersion} → ${chart.version}`;
}

/** `1 created, 1 failed, 2 not attempted`; empty when nothing was written and nothing failed. */
export function resultCounts({ steps }: ResultDocument): string {
  const count = (words: string, matches: (step: StepDocument) => boolean): string[] => {
    const { length } = steps.filter(matches);
    return length > 0 ? [`${length} ${words}`] : [];
  };
  return [
    ...CHANGE_ACTIONS.flatMap((done) =>
      count(
        PAST_TENSE[done],
        ({ action, outcome, incidental }) => action === done && outcome === 'done' && !incidental,
      ),
    ),
    ...count('failed', ({ outcome }) => outcome === 'failed'),
    ...count('failed but ignored', ({ outcome }) => outcome === 'ignored'),
    ...count('not attempted', isSkippedWork),
  ].join(', ');
}

/** A wait for a write that never happened says nothing new. */
export function isSkippedWork({ action, outcome }: StepDocument): boolean {
  return outcome === 'not-attempted' && action !== 'wait';
}

/** `Apply succeeded`, `Rollback was refused`. */
export function verdictOf({ outcome }: ResultDocument): string {
  return outcome === 'refused' || outcome === 'cancelled' ? `was ${outcome}` : outcome;
}

export function stepVerb({ action }: StepDocument): string {
  return action === 'wait' ? 'wait for' : action;
}

/** `Pod api-1, container app: CrashLoopBackOff`. */
function describeDiagnosis({ pod, container, reason }: Diagnosis): string {
  const place = [pod && `Pod ${pod}`, container && `container ${container}`].filter(Boolean).join(', ');
  return place ? `${place}: ${reason}` : reason;
}

/** A step's error, and its diagnosis unless the error tells that too. */
export function causesOf({ error = '', diagnosis }: StepDocument): string[] {
  const isNews = diagnosis && !(error.includes(diagnosis.reason) && error.includes(diagnosis.pod ?? ''));
  return [error, isNews ? describeDiagnosis(diagnosis) : ''].filter(Boolean);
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
