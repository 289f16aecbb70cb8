// The comment's table: a row of counts and highlights for each manifest.
import {
  CHANGE_ACTIONS,
  type ChangeDocument,
  type ManifestDocument,
  type PlanDocument,
} from '../../model/documents.ts';
import { chartChange, plural } from '../wording.ts';
import { type Block, listBlock } from './fit.ts';
import { tableRow } from './markup.ts';
import { nameCode, nameText } from './phrases.ts';

const MOST_OBJECTS = 5;
/** Workloads keep these places, since a chart's roles alone could fill a cell. */
const KEPT_FOR_WORKLOADS = 3;
const MOST_HIGHLIGHTS_EACH = 3;

export function isActive({ status, changes }: ManifestDocument): boolean {
  return changes.length > 0 || status === 'deploy' || status === 'removed';
}

function isWorkload({ highlights }: ChangeDocument): boolean {
  return highlights.some(({ topic }) => topic === 'image' || topic === 'restart' || topic === 'replicas');
}

/** Lower is shown first: updates before creates, and exposure and sweeping access before the rest. */
function rankOf({ action, highlights }: ChangeDocument): number {
  const isSweeping = highlights.some(({ topic, text }) => topic === 'exposure' || /every |cluster-admin/.test(text));
  return (action === 'create' ? 1 : 0) + (isSweeping ? 0 : 2);
}

function highlightsLine(change: ChangeDocument): string {
  const texts = change.highlights.map(({ text }) => text);
  const more = texts.length > MOST_HIGHLIGHTS_EACH ? ['and more'] : [];
  const shown = [...texts.slice(0, MOST_HIGHLIGHTS_EACH), ...more];
  const words = nameText(shown.join(shown.some((text) => text.includes(',')) ? '; ' : ', '));
  // A Service often has the name of its workload.
  return `${isWorkload(change) ? '' : `${nameText(change.kind)} `}${nameCode(change.name)} ${words}`;
}

function highlightsCell(manifest: ManifestDocument): string {
  const { status, changes } = manifest;
  const highlighted = changes.filter(({ highlights }) => highlights.length > 0).sort((a, b) => rankOf(a) - rankOf(b));
  const workloads = highlighted.filter(isWorkload).slice(0, KEPT_FOR_WORKLOADS);
  const lines = [...new Set([...workloads, ...highlighted])].slice(0, MOST_OBJECTS).map(highlightsLine);
  if (highlighted.length > lines.length) lines.push(`and ${plural(highlighted.length - lines.length, 'more object')}`);
  const chart = chartChange(manifest);
  if (chart) lines.unshift(nameText(chart));
  if (status === 'removed') lines.unshift('**Manifest removed**');
  if (status === 'held') lines.unshift('**Held** after a rollback');
  return lines.join('<br>');
}

export function tableBlock({ manifests }: PlanDocument): Block {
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
