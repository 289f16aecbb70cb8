// The comment's table: a row of counts and highlights for each manifest.

import { enumerate } from '../../base/enumerate.ts';
import { groupBy } from '../../base/group-by.ts';
import type { ChangeDocument, ManifestDocument, PlanDocument } from '../../contract/documents.ts';
import { countShown, SHOWN_ACTIONS, type ShownAction } from '../shown-actions.ts';
import { chartChange, plural } from '../wording.ts';
import { type Block, listBlock } from './fit.ts';
import { tableRow } from './markup.ts';
import { nameCode, nameText } from './phrases.ts';

const MOST_LINES = 5;
const MOST_NAMES_EACH = 2;
/** Lines reserved for workloads, since a chart's roles alone could fill a cell. */
const KEPT_FOR_WORKLOADS = 3;
const MOST_HIGHLIGHTS_EACH = 5;
/** These columns appear only when the plan has such a change. */
const OPTIONAL_COLUMNS: ShownAction[] = ['recreate', 'run again', 'run'];

export function isActive({ status, changes }: ManifestDocument): boolean {
  return changes.length > 0 || status === 'deploy' || status === 'removed';
}

function isWorkload({ highlights }: ChangeDocument): boolean {
  return highlights.some(({ topic }) => topic === 'image' || topic === 'restart' || topic === 'replicas');
}

/**
 * Lower is shown first: full control, then exposure and broad access, then the rest, with updates before creates.
 * Objects that change only their settings or resources come last.
 */
function rankOf({ action, highlights }: ChangeDocument): number {
  if (highlights.every(({ topic }) => topic === 'settings' || topic === 'resources')) return 4;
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

export function highlightLines(manifest: ManifestDocument): string[] {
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
  return lines;
}

export function planTable({ manifests }: PlanDocument): Block {
  const changes = manifests.flatMap((manifest) => manifest.changes);
  const columns = SHOWN_ACTIONS.filter(
    (action) => !OPTIONAL_COLUMNS.includes(action) || countShown(changes, action) > 0,
  );
  const line = (manifest: ManifestDocument): string => {
    const counts = columns.map((action) => countShown(manifest.changes, action));
    return tableRow([
      nameText(manifest.name),
      ...counts.map((count) => String(count || '')),
      highlightLines(manifest).join('<br>'),
    ]);
  };
  const titles = columns.map((action) => action.charAt(0).toUpperCase() + action.slice(1));
  const header = `${tableRow(['Manifest', ...titles, 'Highlights'])}\n|---|${'--:|'.repeat(columns.length)}---|`;
  return listBlock(
    manifests.filter((manifest) => isActive(manifest) || manifest.status === 'held'),
    {
      line,
      frame: (rows) => `${header}\n${rows}`,
      more: (count) => `| and ${count} more |${' |'.repeat(columns.length + 1)}`,
    },
  );
}
