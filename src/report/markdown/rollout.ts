// How a rollout over several targets stands, or ended.
import { formatDuration } from '../../base/duration.ts';
import type { ErrorReport } from '../../base/errors.ts';
import { shorten } from '../../base/printable.ts';
import { heldManifests, type PlanDocument, type ResultDocument } from '../../contract/documents.ts';
import { holdWarnings } from '../holds.ts';
import { shownPlanCounts, shownResultCounts } from '../shown-actions.ts';
import { countsText, healthNoticesOf, plural } from '../wording.ts';
import { errorMarkdown } from './error.ts';
import { type Block, fitMarkdown, framed, inOrder, type MarkdownOptions, stack, tableBlock } from './fit.ts';
import { details, htmlText } from './markup.ts';
import { nameText, sentence } from './phrases.ts';
import { resultMarkdown } from './result.ts';

const STATES = ['failed', 'refused', 'skipped', 'running', 'soaking', 'waiting', 'succeeded'] as const;
export type RolloutState = (typeof STATES)[number];

export interface RolloutRow {
  name: string;
  state: RolloutState;
  plan?: PlanDocument;
  result?: ResultDocument;
  error?: ErrorReport;
  /** Plain text, such as why it was skipped. */
  remark?: string;
}

export interface Rollout {
  command: 'apply' | 'rollback';
  rows: RolloutRow[];
}

const LONGEST_CELL = 200;

export function isUnderWay({ state }: RolloutRow): boolean {
  return state === 'waiting' || state === 'running' || state === 'soaking';
}

function needsAttention({ error, result }: RolloutRow): boolean {
  return (
    error !== undefined || (result !== undefined && healthNoticesOf(result).length + holdWarnings(result).length > 0)
  );
}

/** Whether there is nothing to say of the target: it has no changes, and nothing is wrong with it. */
export function isQuiet(row: RolloutRow): boolean {
  const { state, plan, remark } = row;
  const isWell = state === 'succeeded' || (isUnderWay(row) && state !== 'soaking');
  return isWell && !plan?.hasChanges && !remark && !needsAttention(row);
}

/** Plain text on what the target did, or will do. */
export function rowDetails({ plan, result, error, remark }: RolloutRow): string {
  const hasRun = result && result.outcome !== 'refused';
  const soakedMs = result?.green?.isGreen ? result.green.soakedMs : 0;
  const held = hasRun ? heldManifests(result) : [];
  const parts = [
    hasRun ? shownResultCounts(result) || 'no object changed' : !error && plan && shownPlanCounts(plan),
    soakedMs > 0 && `soaked for ${formatDuration(soakedMs)}`,
    held.length > 0 && !error && `held: ${held.join(', ')}`,
    error?.message.split('\n')[0],
    remark,
  ];
  return shorten(parts.filter(Boolean).join('; '), LONGEST_CELL);
}

function reportOn({ name, error, result }: RolloutRow, { overflowAdvice }: MarkdownOptions): Block {
  return (limit) => {
    const options = { limit, overflowAdvice };
    if (result) return resultMarkdown({ ...result, error }, options).trimEnd();
    return error ? errorMarkdown(error, { ...options, title: `Tazuna stopped at ${name}` }).trimEnd() : '';
  };
}

function headOf({ command, rows }: Rollout): string {
  const ending = rows.every(({ state }) => state === 'succeeded') ? 'succeeded' : 'stopped';
  const count = (state: RolloutState): number => rows.filter((row) => row.state === state && !isQuiet(row)).length;
  const counts = countsText([
    ...STATES.map((state): [number, string] => [count(state), state]),
    [rows.filter(isQuiet).length, 'without changes'],
  ]);
  const title = `Tazuna ${command === 'apply' ? 'rollout' : command} ${rows.some(isUnderWay) ? 'is running' : ending}`;
  return `### ${title}\n${plural(rows.length, 'target')}: **${counts}**`;
}

export function rolloutMarkdown(rollout: Rollout, options: MarkdownOptions): string {
  const shown = rollout.rows.filter((row) => !isQuiet(row));
  const table = tableBlock(['Target', 'Outcome', 'Details'], shown, (row) => [
    nameText(row.name),
    row.state === 'failed' || row.state === 'refused' ? `**${row.state}**` : row.state,
    sentence(rowDetails(row)),
  ]);
  const troubled = shown.filter(needsAttention);
  // Alerts are not rendered inside a folded section.
  const troubles = troubled.map((row, rank) => ({ block: reportOn(row, options), rank, share: 1 / troubled.length }));
  const others = shown
    .filter((row) => row.result && !needsAttention(row))
    .map((row) => framed(reportOn(row, options), (body) => details(htmlText(row.name), body)));
  return fitMarkdown(
    headOf(rollout),
    [
      { block: table, rank: 1, share: 0.4 },
      { block: stack(troubles), rank: 2, share: 0.4 },
      { block: inOrder(...others), rank: 3 },
    ],
    options,
  );
}
