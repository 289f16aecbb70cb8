// The layout of a plan's comment. What decides a review comes first, and everything long is folded.
import { diffsBlock } from './diffs.ts';
import { type Block, listBlock, type MarkdownOptions, type Part, titledList, whole } from './fit.ts';
import { alert } from './markup.ts';
import { MOST_IN_ALERT, type PlanContent } from './plan-content.ts';

export interface PlanMarkdownOptions extends MarkdownOptions {
  /** Trusted Markdown that says how to allow destructive changes. */
  destructiveAdvice?: string;
}

/** The first few items in a coloured box, and the number of the others. */
export function alertBlock(kind: 'CAUTION' | 'WARNING', items: string[], advice = '', most = MOST_IN_ALERT): Block {
  const list = listBlock(items, {
    line: (item) => `- ${item}`,
    frame: (lines) => alert(kind, `${lines}\n\n${advice}`.trim()),
    most,
  });
  const single = whole(items.length === 1 ? alert(kind, `${items[0]}\n${advice}`.trim()) : '');
  return (room) => single(room) || list(room);
}

/** `overview` goes between the coloured boxes and the details. */
export function planParts(content: PlanContent, overview: Part[], options: PlanMarkdownOptions): Part[] {
  const { destructiveAdvice = 'Applying this plan needs `--allow-destructive`.' } = options;
  const { undone, denials, verdicts, losses, warnings, mostWarnings } = content;
  const overflow = (title: string, all: string[], shown = MOST_IN_ALERT): Block =>
    titledList(title, all.slice(shown), String, true);
  return [
    { block: alertBlock('WARNING', undone, '', undone.length), rank: 0, share: 0.1 },
    { block: alertBlock('CAUTION', denials, verdicts.join('\n')), rank: 1, share: 0.25 },
    { block: alertBlock('CAUTION', losses, destructiveAdvice), rank: 1, share: 1 },
    { block: alertBlock('WARNING', warnings, '', mostWarnings), rank: 2, share: 0.25 },
    ...overview,
    { block: overflow('More denials', denials), rank: 3, share: 0.1 },
    { block: overflow('More destructive changes', losses), rank: 3, share: 0.15 },
    { block: overflow('More warnings', warnings, mostWarnings), rank: 5, share: 0.1 },
    { block: titledList('To be deleted', content.deleted, String), rank: 4, share: 0.25 },
    { block: titledList('To be deleted and created again', content.recreated, String), rank: 4, share: 0.1 },
    { block: titledList('Held back by the upgrade policy', content.held, String), rank: 8, share: 0.15 },
    { block: diffsBlock(content.diffs), rank: 7, share: 0.1 },
    { block: titledList('Notes', content.notes, String, true), rank: 9, share: 0.03 },
    { block: titledList('Sources', content.sources, String, true), rank: 9, share: 0.02 },
  ];
}
