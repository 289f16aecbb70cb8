import { groupBy } from '../../base/group-by.ts';
import { oneLine } from '../../base/printable.ts';
import {
  CHANGE_ACTIONS,
  type ChangeDocument,
  type HeldChange,
  type ManifestDocument,
  PAST_TENSE,
  type PlanDocument,
} from '../../contract/documents.ts';
import { findingsOf, isFinding } from '../../contract/findings.ts';
import { isSyncHook } from '../../objects/helmfile-release.ts';
import { groupAlike } from '../alike-changes.ts';
import { isHoldWarning } from '../holds.ts';
import { storedCount } from '../stored.ts';
import { chartChange, describeHeld, plannedCounts, plural } from '../wording.ts';
import {
  actionSign,
  diffLines,
  hanging,
  joinParagraphs,
  manifestLine,
  noteLines,
  type Paint,
  paintFor,
  slashedRef,
  type TextOptions,
} from './style.ts';

function remarkOn(change: ChangeDocument): string {
  const { action, renamedFrom, renamedTo } = change;
  if (isSyncHook(change)) return ' (to be run)';
  if (action === 'update') return '';
  const rename = (renamedFrom && `, renamed from ${renamedFrom}`) || (renamedTo && `, renamed to ${renamedTo}`) || '';
  return ` (to be ${PAST_TENSE[action]}${oneLine(rename)})`;
}

const MOST_REPEATS = 3;

/** The info notes that many changes share, with their counts. They are printed once per manifest. */
function commonNotes(changes: ChangeDocument[]): Map<string, number> {
  const notes = changes.flatMap((change) => change.notes).filter(({ severity }) => severity === 'info');
  const repeated = [...groupBy(notes, ({ message }) => message)].filter(([, same]) => same.length > MOST_REPEATS);
  return new Map(repeated.map(([message, same]) => [message, same.length]));
}

function changeLines(change: ChangeDocument, common: Map<string, number>, paint: Paint): string[] {
  const compared = change.action === 'update' || change.action === 'recreate' || change.renamedFrom !== undefined;
  // Highlights are printed only where no diff is, since the diff shows the same.
  const body =
    compared || isSyncHook(change)
      ? diffLines(change.diff, paint)
      : change.highlights.map(({ text }) => `    ${paint.dim(oneLine(text))}`);
  const notes = change.notes.filter(({ message }) => !common.has(message));
  return [
    `  ${actionSign(change.action, paint)} ${slashedRef(change)}${remarkOn(change)}`,
    ...noteLines(notes, 4, paint),
    ...body,
  ];
}

function heldLines(held: HeldChange, paint: Paint): string[] {
  return [
    `  ${paint.cyan('=')} ${slashedRef(held.object)} (held: ${oneLine(describeHeld(held))})`,
    `    ${oneLine(held.reason)}`,
    ...(held.accept ? [`    To accept it, add to upgradePolicy: ${oneLine(held.accept)}`] : []),
  ];
}

const STATUS_REMARKS: Partial<Record<ManifestDocument['status'], string>> = {
  held: ' (held after a rollback)',
  removed: ' (removed)',
};

function manifestLines(manifest: ManifestDocument, paint: Paint): string[] {
  const byName = manifest.changes.toSorted((a, b) => (slashedRef(a) < slashedRef(b) ? -1 : 1));
  const changes = CHANGE_ACTIONS.flatMap((action) => byName.filter((change) => change.action === action));
  const common = commonNotes(manifest.changes);
  const lines = [
    ...noteLines(manifest.notes, 2, paint),
    ...[...common].map(([message, count]) => `  ${paint.dim(`note on ${count} objects:`)} ${oneLine(message)}`),
    ...groupAlike(changes).flatMap(({ change, others }) => [
      ...changeLines(change, common, paint),
      ...others.map((other) => `  ${actionSign(other.action, paint)} ${slashedRef(other)} (the same change)`),
    ]),
    ...(manifest.stored ?? []).flatMap((change) => [
      `  ${actionSign(change.action, paint)} ${slashedRef(change)} (stored for later)`,
      ...noteLines(change.notes, 4, paint),
      ...diffLines(change.diff, paint),
    ]),
    ...manifest.held.flatMap((held) => heldLines(held, paint)),
  ];
  const remark = STATUS_REMARKS[manifest.status] ?? '';
  if (lines.length === 0 && !remark) return [];
  const was = manifest.previousOrigin ? ` (was ${manifest.previousOrigin})` : '';
  const source = chartChange(manifest) ?? (manifest.origin && `from ${manifest.origin}${was}`);
  const origin = source ? [paint.dim(`  ${oneLine(source)}`)] : [];
  return [manifestLine(manifest.name, paint) + remark, ...origin, ...lines];
}

function summaryLines(plan: PlanDocument, paint: Paint): string[] {
  const counts = plannedCounts(plan);
  if (!counts && !plan.hasChanges) return ['No changes detected.'];
  const deployed = plan.manifests.filter(({ status }) => status === 'deploy' || status === 'removed').length;
  const work = counts || storedCount(plan) || `no object changes, ${plural(deployed, 'manifest')} to deploy`;
  return [`${paint.bold('Plan:')} ${work}, ${plan.summary.unchanged} unchanged.`, paint.dim(`Digest: ${plan.digest}`)];
}

function findingLines(plan: PlanDocument, paint: Paint): string[] {
  const { denials, warnings } = findingsOf(plan);
  return [
    ...denials.map(({ message }) => `${paint.red('denied:')} ${hanging(message, 2)}`),
    ...noteLines(warnings, 0, paint),
  ];
}

/** A terminal leaves the end in sight, so the last line points to the findings at the top. */
function verdictLines(plan: PlanDocument, paint: Paint): string[] {
  if (plan.refusal) return [paint.red(`An apply would be refused: ${plan.refusal.message}. See the top of this plan.`)];
  const { length } = findingsOf(plan).warnings;
  return length > 0 ? [paint.yellow(`The checks gave ${plural(length, 'warning')}. See the top of this plan.`)] : [];
}

export function planText(plan: PlanDocument, options: TextOptions & { destructiveAllowed?: boolean }): string {
  const condition = options.destructiveAllowed ? '' : ', which need --allow-destructive';
  const paint = paintFor(options);
  const losses = plan.manifests
    .flatMap(({ changes }) => changes)
    .flatMap(({ destructive }) => (destructive ? [`  ${paint.red('!')} ${oneLine(destructive)}`] : []));
  const notes = plan.notes.filter((note) => !isFinding(note) && !isHoldWarning(note));
  return joinParagraphs([
    noteLines(plan.notes.filter(isHoldWarning), 0, paint),
    findingLines(plan, paint),
    ...plan.manifests.map((manifest) => manifestLines(manifest, paint)),
    noteLines(notes, 0, paint),
    losses.length > 0 ? [paint.red(`Destructive changes${condition}:`), ...losses] : [],
    [...summaryLines(plan, paint), ...verdictLines(plan, paint)],
  ]);
}
