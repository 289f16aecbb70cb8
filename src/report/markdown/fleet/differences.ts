// What sets a target apart: whatever it does not share with most of its project's targets that have changes.
import { countBy } from 'es-toolkit';
import { enumerate } from '../../../base/enumerate.ts';
import { groupBy } from '../../../base/group-by.ts';
import type { ChangeDocument, Highlight, ManifestDocument } from '../../../contract/documents.ts';
import { nameCode, nameText } from '../phrases.ts';
import { highlightLines } from '../plan-table.ts';
import { type FleetChange, sharedEntry } from './diffs.ts';
import { isChangedLine } from './merge-diffs.ts';
import type { PlannedTarget } from './target.ts';

/** Lines of Markdown. */
export interface Differences {
  commonHighlights: string[];
  ownHighlights: string[];
  /** Names the objects that it changes in another way than most, or alone, or not at all. */
  objects: string[];
}

type Difference = 'Own values in' | 'Also changes' | 'Does not change';
const DIFFERENCES: Difference[] = ['Own values in', 'Also changes', 'Does not change'];
const MOST_NAMED = 3;

function highlightKey(manifest: ManifestDocument, { kind, name }: ChangeDocument, { text }: Highlight): string {
  return JSON.stringify([manifest.name, kind, name, text]);
}

function highlightKeys({ plan }: PlannedTarget): string[] {
  const keys = plan.manifests.flatMap((manifest) =>
    manifest.changes.flatMap((change) => change.highlights.map((one) => highlightKey(manifest, change, one))),
  );
  return [...new Set(keys)];
}

function withHighlights(manifest: ManifestDocument, keep: (key: string) => boolean): ManifestDocument {
  const changes = manifest.changes.map((change) => ({
    ...change,
    highlights: change.highlights.filter((one) => keep(highlightKey(manifest, change, one))),
  }));
  return { ...manifest, changes };
}

/** How each target differs from most in one change, if it does. */
function differencesIn(versions: FleetChange, changing: PlannedTarget[]): (Difference | undefined)[] {
  const texts = new Map(versions.map(({ target, lines }) => [target, `=${lines.filter(isChangedLine).join('\n')}`]));
  const counts = countBy([...texts.values()], String);
  const isMost = (count = 0): boolean => count * 2 > changing.length;
  return changing.map((target) => {
    const text = texts.get(target);
    if (text === undefined) return isMost(texts.size) ? 'Does not change' : undefined;
    if (!isMost(texts.size)) return 'Also changes';
    return isMost(counts[text]) ? undefined : 'Own values in';
  });
}

/** `targets` and `changes` are those of one project. */
export function differencesOf(targets: PlannedTarget[], changes: FleetChange[]): [string, Differences][] {
  const changing = targets.filter(({ plan }) => plan.hasChanges);
  const found = changing.flatMap((target, position) => highlightKeys(target).map((key) => ({ key, position })));
  // Highlights share a line only if the same targets have them.
  const holders = new Map(
    [...groupBy(found, ({ key }) => key)]
      .filter(([, { length }]) => length * 2 > changing.length)
      .map(([key, each]) => [key, each.map(({ position }) => position).join()]),
  );
  const audiences = [...new Set(['', ...holders.values()])];
  const objects = changes.map((versions) => {
    const { kind, name } = sharedEntry(versions).object;
    return { label: `${nameText(kind)} ${nameCode(name)}`, differences: differencesIn(versions, changing) };
  });
  return targets.map((target) => {
    const position = changing.indexOf(target);
    const lineOf = (difference: Difference): string[] => {
      const labels = objects
        .filter(({ differences }) => differences[position] === difference)
        .map(({ label }) => label);
      return labels.length > 0 ? [`${difference} ${enumerate([...new Set(labels)], MOST_NAMED)}`] : [];
    };
    // A hold has a warning of its own.
    const manifests = target.plan.manifests.filter(({ status }) => status !== 'held');
    const commonHighlights = manifests.flatMap((manifest) =>
      audiences
        .flatMap((audience) => highlightLines(withHighlights(manifest, (key) => holders.get(key) === audience)))
        .map((line) => `${nameText(manifest.name)}: ${line}`),
    );
    const ownHighlights = manifests.flatMap((manifest) =>
      highlightLines({ ...withHighlights(manifest, (key) => !holders.has(key)), status: 'unchanged' }),
    );
    return [target.name, { commonHighlights, ownHighlights, objects: DIFFERENCES.flatMap(lineOf) }];
  });
}
