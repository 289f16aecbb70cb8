// The comment's table: a row of counts and highlights for each manifest.

import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import {
  CHANGE_ACTIONS,
  type ChangeDocument,
  type ManifestDocument,
  type PlanDocument,
} from '../../contract/documents.ts';
import { chartChange, plural } from '../wording.ts';
import { type Block, listBlock } from './fit.ts';
import { tableRow } from './markup.ts';
import { nameCode, nameText } from './phrases.ts';

const MOST_LINES = 5;
const MOST_NAMES_EACH = 2;
/** Lines reserved for workloads, since a chart's roles alone could fill a cell. */
const KEPT_FOR_WORKLOADS = 3;
const MOST_HIGHLIGHTS_EACH = 3;

export function isActive({ status, changes }: ManifestDocument): boolean {
  return changes.length > 0 || status === 'deploy' || status === 'removed';
}

function isWorkload({ highlights }: ChangeDocument): boolean {
  return highlights.some(({ topic }) => topic === 'image' || topic === 'restart' || topic === 'replicas');
}

/** Lower is shown first: full control, then exposure and broad access, then the rest; updates before creates. */
function rankOf({ action, highlights }: ChangeDocument): number {
  if (highlights.some(({ text }) => /cluster-admin|every verb on every resource(?! of)/.test(text))) return -1;
  const isBroad = highlights.some(({ topic, text }) => topic === 'exposure' || /every |cluster-admin/.test(text));
  return (action === 'create' ? 1 : 0) + (isBroad ? 0 : 2);
}

/** Changes with the same highlights share a line, as when a release gives many workloads the same image. */
interface Line {
  change: ChangeDocument;
  names: string[];
}

function linesOf(changes: ChangeDocument[]): Line[] {
  const keyOf = (change: ChangeDocument): string =>
    JSON.stringify([isWorkload(change) || change.kind, change.highlights.map(({ text }) => text)]);
  const highlighted = changes.filter(({ highlights }) => highlights.length > 0).sort((a, b) => rankOf(a) - rankOf(b));
  return [...groupBy(highlighted, keyOf).values()].map((alike) => ({
    change: alike[0],
    names: alike.map(({ name }) => name),
  }));
}

function highlightsLine({ change, names }: Line): string {
  const texts = change.highlights.map(({ text }) => text);
  const more = texts.length > MOST_HIGHLIGHTS_EACH ? ['and more'] : [];
  const shown = [...texts.slice(0, MOST_HIGHLIGHTS_EACH), ...more];
  const words = nameText(shown.join(shown.some((text) => text.includes(',')) ? '; ' : ', '));
  // Other objects show their kind, since a Service often has the name of its workload.
  const kind = isWorkload(change) ? '' : `${nameText(change.kind)} `;
  return `${kind}${enumerate(names.map(nameCode), MOST_NAMES_EACH)}${names.length > 1 ? ':' : ''} ${words}`;
}

function highlightsCell(manifest: ManifestDocument): string {
  const { status, changes } = manifest;
  const all = linesOf(changes);
  const workloads = all.filter(({ change }) => isWorkload(change)).slice(0, KEPT_FOR_WORKLOADS);
  const ordered = [...new Set([...workloads, ...all])];
  const lines = ordered.slice(0, MOST_LINES).map(highlightsLine);
  const omitted = ordered.slice(MOST_LINES).flatMap(({ names }) => names);
  if (omitted.length > 0) lines.push(`and ${plural(omitted.length, 'more object')}`);
  const chart = chartChange(manifest);
  if (chart) lines.unshift(nameText(chart));
  if (status === 'removed') lines.unshift('**Manifest removed**');
  if (status === 'held') lines.unshift('**Held** after a rollback');
  return lines.join('<br>');
}

export function planTable({ manifests }: PlanDocument): Block {
  const line = (manifest: ManifestDocument): string => {
    const counts = CHANGE_ACTIONS.map((action) => manifest.changes.filter((change) => change.action === action).length);
    return tableRow([nameText(manifest.name), ...counts.map((count) => String(count || '')), highlightsCell(manifest)]);
  };
  const header = '| Manifest | Create | Update | Recreate | Delete | Highlights |\n|---|--:|--:|--:|--:|---|';
  return listBlock(
    manifests.filter((manifest) => isActive(manifest) || manifest.status === 'held'),
    { line, frame: (rows) => `${header}\n${rows}`, more: (count) => `| and ${count} more | | | | | |` },
  );
}
