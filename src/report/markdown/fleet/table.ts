// The order of a fleet's waves, and the table of its targets.
import { formatDuration } from '../../../base/duration.ts';
import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import { heldManifests } from '../../../contract/documents.ts';
import { wavesOf } from '../../../contract/environments.ts';
import { shownPlanCounts } from '../../shown-actions.ts';
import { storedCount } from '../../stored.ts';
import { plural } from '../../wording.ts';
import { type Block, framed, inOrder, tableBlock, whole } from '../fit.ts';
import { details } from '../markup.ts';
import { nameCode } from '../phrases.ts';
import type { Differences } from './differences.ts';
import { NAMESPACE } from './namespaces.ts';
import type { ViewedTarget } from './target.ts';

/** With more targets, alike ones share a row, and the full table is folded. */
const MOST_ROWS = 10;
const MOST_NAMED = 3;
const MOST_HIGHLIGHTS = 3;

interface Row {
  target: ViewedTarget;
  wave: number;
  after: string;
  changes: string;
  differences?: Differences;
}

function changesCell({ plan, error }: ViewedTarget): string {
  if (!plan) return error ? '**Plan failed**' : 'Not compared';
  const counts = shownPlanCounts(plan) || storedCount(plan) || (plan.hasChanges ? 'A deploy to finish' : 'None');
  const losses = plan.manifests.flatMap(({ changes }) => changes).filter(({ destructive }) => destructive).length;
  const held = heldManifests(plan).length;
  const marks = [losses > 0 && `${losses} destructive`, held > 0 && `${held} held`, plan.refusal && 'would be refused'];
  return [counts, ...marks.flatMap((mark) => (mark ? `**${mark}**` : []))].join(', ');
}

function namesOf(targets: ViewedTarget[]): string {
  return enumerate(
    targets.map(({ name }) => nameCode(name)),
    MOST_NAMED,
  );
}

function soakOf(wave: ViewedTarget[]): string {
  const soaks = wave.map(({ soakMs = 0 }) => soakMs);
  const longest = Math.max(...soaks);
  if (longest === 0) return '';
  return ` (soak ${soaks.every((soak) => soak === longest) ? '' : 'up to '}${formatDuration(longest)})`;
}

function orderLine(waves: ViewedTarget[][]): string {
  const hasOrder = waves.length > 1 || waves.flat().some(({ soakMs }) => soakMs);
  const step = (wave: ViewedTarget[]): string =>
    (wave.length > MOST_NAMED ? plural(wave.length, 'target') : namesOf(wave)) + soakOf(wave);
  return hasOrder ? `**Order:** ${waves.map(step).join(' → ')}` : '';
}

/** Empty for a target that waits for just the wave before its own, in its project. */
function afterCell({ after, project }: ViewedTarget, before: ViewedTarget[] = []): string {
  const isWholeWave = before.every((earlier) => earlier.project !== project || after.includes(earlier.name));
  return isWholeWave ? '' : `, after ${enumerate(after.map(nameCode), MOST_NAMED)}`;
}

type Column = [title: string, cell: (rows: [Row, ...Row[]]) => string];

/** Leaves out the columns that are empty. */
function table(columns: Column[], groups: [Row, ...Row[]][]): Block {
  const shown = columns.filter(([, cell]) => groups.some((rows) => cell(rows)));
  return tableBlock(
    shown.map(([title]) => title),
    groups,
    (rows) => shown.map(([, cell]) => cell(rows)),
  );
}

function differencesCell({ differences }: Row): string {
  const { ownHighlights = [], objects = [] } = differences ?? {};
  const more = ownHighlights.length > MOST_HIGHLIGHTS ? ['and more'] : [];
  return [...ownHighlights.slice(0, MOST_HIGHLIGHTS), ...more, ...objects].join('<br>');
}

/** The first screen has the overview. `full` is empty if that has a row for every target. */
export function fleetTables(
  targets: ViewedTarget[],
  differences: Map<string, Differences>,
): { overview: Block; full: Block } {
  const waves = wavesOf(targets, ({ after }) => targets.filter(({ name }) => after.includes(name)));
  const rows = waves.flatMap((wave, index) =>
    wave.map((target): Row => {
      const after = afterCell(target, waves[index - 1]);
      return {
        target,
        wave: index + 1,
        after,
        changes: changesCell(target),
        differences: differences.get(target.name),
      };
    }),
  );
  const waveCell = (text: string): string => (waves.length > 1 ? text : '');
  const names = (alike: Row[]): string => namesOf(alike.map(({ target }) => target));
  const each = table(
    [
      ['Target', names],
      ['Wave', ([{ wave, after }]): string => waveCell(wave + after)],
      [nameCode(NAMESPACE), ([{ target }]): string => nameCode(target.namespace ?? '')],
      ['Changes', ([{ changes }]): string => changes],
      ['Unlike the others', ([row]): string => differencesCell(row)],
    ],
    rows.map((row) => [row]),
  );
  const order = whole(orderLine(waves));
  if (rows.length <= MOST_ROWS) return { overview: inOrder(order, each), full: whole('') };

  const objectsOf = (row: Row): string => row.differences?.objects.join('<br>') ?? '';
  const overviewOf = (unlike: (row: Row) => string): [Row, ...Row[]][] => [
    ...groupBy(rows, (row) => JSON.stringify([row.wave, row.changes, unlike(row)])).values(),
  ];
  const byObjects = overviewOf(objectsOf);
  const cellOf = (alike: [Row, ...Row[]]): string =>
    alike.every((row) => objectsOf(row) === objectsOf(alike[0])) ? objectsOf(alike[0]) : 'Varies';
  const grouped = table(
    [
      ['Targets', names],
      ['Wave', ([{ wave }]): string => waveCell(String(wave))],
      ['Changes in each', ([{ changes }]): string => changes],
      ['Unlike the others', cellOf],
    ],
    byObjects.length <= MOST_ROWS ? byObjects : overviewOf(() => ''),
  );
  return {
    overview: inOrder(order, grouped),
    full: framed(each, (body) => details(`Each target (${rows.length})`, body)),
  };
}
