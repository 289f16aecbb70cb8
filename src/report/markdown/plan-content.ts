// What a plan's comment says, before it is laid out.
import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { HeldChange, Note, PlanDocument } from '../../contract/documents.ts';
import { findingsOf, isFinding } from '../../contract/findings.ts';
import { isHoldWarning } from '../holds.ts';
import { type ShownAction, shownActionOf } from '../shown-actions.ts';
import { describeHeld } from '../wording.ts';
import { type DiffEntry, diffEntriesOf } from './diffs.ts';
import { codeSpan } from './markup.ts';
import { nameText, refMarkdown, sentence } from './phrases.ts';
import { isActive } from './plan-table.ts';

/** Each string is a line of Markdown. */
export interface PlanContent {
  /** The rollbacks that the plan undoes. */
  undone: string[];
  denials: string[];
  verdicts: string[];
  losses: string[];
  warnings: string[];
  /** How many warnings their box holds. */
  mostWarnings: number;
  deleted: string[];
  recreated: string[];
  held: string[];
  diffs: DiffEntry[];
  notes: string[];
  sources: string[];
}

export const MOST_IN_ALERT = 5;
const MOST_GENERAL_WARNINGS = 12;

/** The notes of one severity with what they are about. A note that many objects share is given once. */
function notesOf(plan: PlanDocument, severity: Note['severity']): string[] {
  const about = (notes: Note[], subject?: string): { message: string; subject?: string }[] =>
    notes.filter((note) => note.severity === severity).map(({ message }) => ({ message, subject }));
  const changes = plan.manifests.flatMap((manifest) => manifest.changes);
  const ofManifests = [
    ...plan.manifests.flatMap(({ name, notes }) => about(notes, nameText(name))),
    // A change's info notes are shown beside its diff instead.
    ...(severity === 'warning' ? changes.flatMap((change) => about(change.notes, refMarkdown(change))) : []),
  ];
  const ofPlan = about(plan.notes.filter((note) => !isFinding(note) && !isHoldWarning(note)));
  return [...groupBy([...ofPlan, ...ofManifests], ({ message }) => message)].map(([message, notes]) => {
    const subjects = notes.flatMap(({ subject }) => subject ?? []);
    return (subjects.length > 0 ? `${enumerate(subjects, 3)}: ` : '') + sentence(message);
  });
}

/** The box grows for warnings about the plan or a whole manifest, but not for those about single objects. */
function mostWarningsInAlert({ notes, manifests }: PlanDocument): number {
  const general = [...notes, ...manifests.flatMap((manifest) => manifest.notes)];
  const messages = new Set(general.filter(({ severity }) => severity === 'warning').map(({ message }) => message));
  return Math.min(Math.max(MOST_IN_ALERT, messages.size), MOST_GENERAL_WARNINGS);
}

function heldLine(held: HeldChange): string {
  const accept = held.accept ? `<br>To accept it, add to \`upgradePolicy\`: ${codeSpan(held.accept)}` : '';
  return `${refMarkdown(held.object)}: ${nameText(describeHeld(held))}. ${sentence(held.reason)}${accept}`;
}

export function planContent(plan: PlanDocument): PlanContent {
  const changes = plan.manifests.flatMap((manifest) => manifest.changes);
  const { denials, warnings } = findingsOf(plan);
  const sentences = (notes: Note[]): string[] => notes.map(({ message }) => sentence(message));
  const shownAs = (action: ShownAction): string[] =>
    changes.filter((change) => shownActionOf(change) === action).map(refMarkdown);
  return {
    undone: sentences(plan.notes.filter(isHoldWarning)),
    denials: sentences(denials),
    verdicts: plan.refusal ? [`**An apply would be refused:** ${sentence(plan.refusal.message)}.`] : [],
    losses: changes.flatMap(({ destructive }) => (destructive ? [sentence(destructive)] : [])),
    warnings: [...sentences(warnings), ...notesOf(plan, 'warning')],
    mostWarnings: mostWarningsInAlert(plan),
    deleted: shownAs('delete'),
    recreated: shownAs('recreate'),
    held: plan.manifests.flatMap((manifest) => manifest.held).map(heldLine),
    diffs: plan.manifests.flatMap(({ name, changes, stored = [] }) => [
      ...diffEntriesOf(name, changes),
      ...diffEntriesOf(name, stored).map((entry) => ({ ...entry, remark: 'stored for later' })),
    ]),
    notes: notesOf(plan, 'info'),
    sources: plan.manifests.filter(isActive).flatMap(({ name, origin, previousOrigin }) => {
      const was = previousOrigin ? ` (was ${codeSpan(previousOrigin)})` : '';
      return origin ? [`${nameText(name)}: ${codeSpan(origin)}${was}`] : [];
    }),
  };
}
