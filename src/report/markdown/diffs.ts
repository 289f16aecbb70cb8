// The diffs of a body: which are open, and which to show when not all fit.
import type { ChangeDocument, Note } from '../../contract/documents.ts';
import { isCrd, type ObjectRef } from '../../objects/object.ts';
import { groupAlike } from '../alike-changes.ts';
import { shownActionOf } from '../shown-actions.ts';
import { BLOCK_GAP, type Block, framed, inOrder, titledList, whole } from './fit.ts';
import { details } from './markup.ts';
import { diffBlock, nameText, refMarkdown, refSummary } from './phrases.ts';

/** In order of importance. When room is short, diffs of the last kinds are dropped first. */
const RISKS = ['replacement', 'access', 'edit', 'removal', 'addition', 'schema'] as const;
type Risk = (typeof RISKS)[number];

export interface DiffEntry {
  manifest: string;
  object: ObjectRef;
  /** Such as `update`. */
  remark: string;
  diff: string;
  notes: Note[];
  risk: Risk;
  /** The further objects that have the same change. */
  others?: ObjectRef[];
}

const MOST_UNGROUPED = 15;
/** With at most this many diffs, those of at most `LONGEST_OPEN` lines are shown open. */
const MOST_OPEN = 6;
const LONGEST_OPEN = 60;
/** A shorter excerpt of a diff is not worth showing. */
const SMALLEST_EXCERPT = 1200;
const SHARE_OF_NAMES = 0.4;

function riskOf(change: ChangeDocument): Risk {
  if (change.action === 'recreate') return 'replacement';
  if (isCrd(change)) return 'schema';
  if (change.highlights.some(({ topic }) => topic === 'rbac' || topic === 'exposure')) return 'access';
  if (change.action === 'update' || change.renamedFrom) return 'edit';
  return change.action === 'delete' ? 'removal' : 'addition';
}

/** The create of a renamed pair shows the whole change, so its delete has no entry. */
export function diffEntriesOf(manifest: string, changes: ChangeDocument[]): DiffEntry[] {
  return groupAlike(changes.filter(({ renamedTo }) => !renamedTo)).map(({ change, others }) => {
    const { renamedFrom, diff, notes } = change;
    const alike = others.length > 0 ? `, and the same in ${others.length} more objects` : '';
    const remark = (renamedFrom ? `renamed from ${renamedFrom}` : (shownActionOf(change) ?? '')) + alike;
    return { manifest, object: change, remark, diff, notes, risk: riskOf(change), others };
  });
}

interface Candidate {
  entry: DiffEntry;
  block: Block;
  full: string;
}

/** Gives room to each risk in turn. Within one, small diffs go first, and large ones share what is left. */
function choose(candidates: Candidate[], room: number): Map<Candidate, string> {
  const chosen = new Map<Candidate, string>();
  let left = room;
  for (const risk of RISKS) {
    const peers = candidates.filter(({ entry }) => entry.risk === risk).sort((a, b) => a.full.length - b.full.length);
    const excerpts = risk !== 'addition' && risk !== 'removal' && risk !== 'schema';
    for (const [index, candidate] of peers.entries()) {
      const fair = excerpts ? Math.max(SMALLEST_EXCERPT, Math.floor(left / (peers.length - index))) : left;
      const allowed = Math.min(fair, left) - BLOCK_GAP.length;
      const excerpt = excerpts && left >= SMALLEST_EXCERPT;
      const text = whole(candidate.full)(allowed) || (excerpt ? candidate.block(allowed) : '');
      if (!text) continue;
      chosen.set(candidate, text);
      left -= text.length + BLOCK_GAP.length;
    }
  }
  return chosen;
}

/** Names the objects whose diffs did not fit. Deletes are left out, since the views list them separately. */
function namesBlock(candidates: Candidate[]): Block {
  const entries = RISKS.filter((risk) => risk !== 'removal').flatMap((risk) =>
    candidates.map(({ entry }) => entry).filter((entry) => entry.risk === risk),
  );
  const line = ({ manifest, object, remark }: DiffEntry): string =>
    `${nameText(manifest)}: ${refMarkdown(object)} (${nameText(remark)})`;
  return titledList('Without room for a diff', entries, line, true);
}

/** One section for each entry, in their order. Those that find no room are still named. */
export function diffsBlock(entries: DiffEntry[]): Block {
  const candidates = entries.map((entry) => {
    const summary = refSummary(entry.manifest, entry.object, entry.remark);
    const others = titledList('The same change', entry.others ?? [], refMarkdown);
    const content = inOrder(diffBlock(entry.diff, entry.notes), others);
    const isOpen = entries.length <= MOST_OPEN && entry.diff !== '' && entry.diff.split('\n').length <= LONGEST_OPEN;
    const block = framed(content, (body) => details(summary, body, isOpen));
    return { entry, block, full: block(Number.POSITIVE_INFINITY) };
  });
  const complete = candidates.map(({ full }) => full).join(BLOCK_GAP);
  const sections: Block = (room) => {
    if (complete.length <= room) return complete;
    const chosen = choose(candidates, room - namesBlock(candidates)(room * SHARE_OF_NAMES).length);
    const shown = candidates.flatMap((candidate) => chosen.get(candidate) ?? []);
    const used = shown.reduce((sum, text) => sum + text.length + BLOCK_GAP.length, 0);
    const names = namesBlock(candidates.filter((candidate) => !chosen.has(candidate)))(room - used);
    return [...shown, names].filter(Boolean).join(BLOCK_GAP);
  };
  return framed(sections, (body) =>
    entries.length > MOST_UNGROUPED ? details(`Diffs (${entries.length})`, body) : `**Diffs**${BLOCK_GAP}${body}`,
  );
}
