// The pull request comment. What decides a review comes first, and everything long is folded.

import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { HeldChange, Note, OrderGraph, PlanDocument } from '../../contract/documents.ts';
import { findingsOf, isFinding } from '../../contract/findings.ts';
import type { ObjectRef } from '../../objects/object.ts';
import { isHoldWarning } from '../holds.ts';
import { manifestOrder, orderMermaid } from '../mermaid.ts';
import { type ShownAction, shownActionOf, shownPlanCounts } from '../shown-actions.ts';
import { storedCount } from '../stored.ts';
import { describeHeld, plural } from '../wording.ts';
import { diffEntriesOf, diffsBlock } from './diffs.ts';
import { type Block, fitMarkdown, listBlock, type MarkdownOptions, titledList, whole } from './fit.ts';
import { alert, codeSpan, details, fence } from './markup.ts';
import { nameCode, nameText, refMarkdown, sentence, targetMarkdown } from './phrases.ts';
import { isActive, planTable } from './plan-table.ts';

interface PlanMarkdownOptions extends MarkdownOptions {
  /** Trusted Markdown that says how to allow destructive changes. */
  destructiveAdvice?: string;
}

const MOST_IN_ALERT = 5;
const MOST_GENERAL_WARNINGS = 12;
const MOST_DRAWN_STEPS = 24;
const MOST_DRAWN_MANIFESTS = 60;
/** Mermaid refuses to draw more. */
const MOST_DRAWN_EDGES = 500;

function countsLine(plan: PlanDocument): string {
  const counts = shownPlanCounts(plan);
  const manifests = plural(plan.manifests.length, 'manifest');
  const active = plan.manifests.filter(isActive).length;
  if (counts) return `**${counts}** in ${active} of ${manifests}`;
  const stored = storedCount(plan);
  if (stored) return `**No object changes now**, but ${stored}`;
  if (plan.hasChanges) return `**No object changes**, but an apply would deploy ${active} of ${manifests}`;
  // A manifest that is suspended after a rollback is not compared with the cluster.
  const suspended = plan.manifests.filter(({ status }) => status === 'held').length;
  const compared = plan.manifests.length - suspended;
  const scope = ` to ${plural(plan.summary.unchanged, 'object')} in ${plural(compared, 'manifest')}`;
  if (suspended === 0) return `**No changes**${scope}`;
  return `**No changes**${compared > 0 ? scope : ''}, with ${plural(suspended, 'manifest')} held`;
}

/** The first few items in a coloured box, and the number of the others. */
function alertBlock(kind: 'CAUTION' | 'WARNING', items: string[], advice = '', most = MOST_IN_ALERT): Block {
  const list = listBlock(items, {
    line: (item) => `- ${item}`,
    frame: (lines) => alert(kind, `${lines}\n\n${advice}`.trim()),
    most,
  });
  const single = whole(items.length === 1 ? alert(kind, `${items[0]}\n${advice}`.trim()) : '');
  return (room) => single(room) || list(room);
}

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

function orderBlock(order: OrderGraph): Block {
  const graph = order.nodes.length > MOST_DRAWN_STEPS ? manifestOrder(order) : order;
  const { nodes, edges } = graph;
  const drawable = edges.length > 0 && edges.length <= MOST_DRAWN_EDGES && nodes.length <= MOST_DRAWN_MANIFESTS;
  return whole(drawable ? details('Order of deployment', fence(orderMermaid(graph), 'mermaid')) : '');
}

/** Without a footer, the digest ends the text. */
export function planMarkdown(plan: PlanDocument, options: PlanMarkdownOptions): string {
  const { destructiveAdvice = 'Applying this plan needs `--allow-destructive`.' } = options;
  const changes = plan.manifests.flatMap((manifest) => manifest.changes);
  const diffs = plan.manifests.flatMap(({ name, changes, stored = [] }) => [
    ...diffEntriesOf(name, changes),
    ...diffEntriesOf(name, stored).map((entry) => ({ ...entry, remark: 'stored for later' })),
  ]);
  const losses = changes.flatMap(({ destructive }) => (destructive ? [sentence(destructive)] : []));
  const undone = plan.notes.filter(isHoldWarning).map(({ message }) => sentence(message));
  const findings = findingsOf(plan);
  const denials = findings.denials.map(({ message }) => sentence(message));
  const verdict = plan.refusal && `**An apply would be refused:** ${sentence(plan.refusal.message)}.`;
  const warnings = [...findings.warnings.map(({ message }) => sentence(message)), ...notesOf(plan, 'warning')];
  const mostWarnings = mostWarningsInAlert(plan);
  const shownAs = (action: ShownAction): ObjectRef[] => changes.filter((change) => shownActionOf(change) === action);
  const held = plan.manifests.flatMap((manifest) => manifest.held);
  const sources = plan.manifests.filter(isActive).flatMap(({ name, origin, previousOrigin }) => {
    const was = previousOrigin ? ` (was ${codeSpan(previousOrigin)})` : '';
    return origin ? [`${nameText(name)}: ${codeSpan(origin)}${was}`] : [];
  });
  const overflow = (title: string, all: string[], shown = MOST_IN_ALERT): Block =>
    titledList(title, all.slice(shown), String, true);
  const footer = options.footer ?? (plan.hasChanges ? `Digest ${nameCode(plan.digest)}` : '');

  return fitMarkdown(
    `### Tazuna plan for ${targetMarkdown(plan.target)}\n${countsLine(plan)}`,
    [
      { block: alertBlock('WARNING', undone, '', undone.length), rank: 0, share: 0.1 },
      { block: alertBlock('CAUTION', denials, verdict), rank: 1, share: 0.25 },
      { block: alertBlock('CAUTION', losses, destructiveAdvice), rank: 1, share: 1 },
      { block: alertBlock('WARNING', warnings, '', mostWarnings), rank: 2, share: 0.25 },
      { block: planTable(plan), rank: 6, share: 0.15 },
      { block: overflow('More denials', denials), rank: 3, share: 0.1 },
      { block: overflow('More destructive changes', losses), rank: 3, share: 0.15 },
      { block: overflow('More warnings', warnings, mostWarnings), rank: 5, share: 0.1 },
      { block: titledList('To be deleted', shownAs('delete'), refMarkdown), rank: 4, share: 0.25 },
      { block: titledList('To be deleted and created again', shownAs('recreate'), refMarkdown), rank: 4, share: 0.1 },
      { block: titledList('Held back by the upgrade policy', held, heldLine), rank: 8, share: 0.15 },
      { block: diffsBlock(diffs), rank: 7, share: 0.1 },
      { block: titledList('Notes', notesOf(plan, 'info'), String, true), rank: 9, share: 0.03 },
      { block: titledList('Sources', sources, String, true), rank: 9, share: 0.02 },
      { block: orderBlock(plan.order), rank: 10, share: 0.05 },
    ],
    { ...options, footer },
  );
}
