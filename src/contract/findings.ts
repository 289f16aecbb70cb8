// Findings are the notes that the checks add to a plan. The views show them before the changes.
import { describeRef, type ObjectRef } from '../objects/object.ts';
import type { Note, PlanDocument } from './documents.ts';

const CHECK_TOPICS = ['server-warning', 'preflight', 'policy', 'freeze', 'preview'] as const satisfies Note['topic'][];
export type CheckTopic = (typeof CHECK_TOPICS)[number];

interface Finding {
  /** Absent when the finding is about the whole run. */
  object?: ObjectRef;
  /** Whole sentences, as is the remedy. */
  cause: string;
  remedy?: string;
  /** Whether an apply must be refused. */
  denies?: boolean;
}

export function finding(topic: CheckTopic, { object, cause, remedy, denies }: Finding): Note {
  const message = [object && `${describeRef(object)}:`, cause, remedy].filter(Boolean).join(' ');
  return { severity: 'warning', topic, message, ...(denies && { denies }) };
}

export function isFinding({ severity, topic }: Note): boolean {
  return severity === 'warning' && CHECK_TOPICS.some((one) => one === topic);
}

/** The plan's findings: those that refuse an apply, and the others. */
export function findingsOf({ notes }: PlanDocument): { denials: Note[]; warnings: Note[] } {
  const findings = notes.filter(isFinding);
  return { denials: findings.filter(({ denies }) => denies), warnings: findings.filter(({ denies }) => !denies) };
}
