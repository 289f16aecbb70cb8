import { describePosition, type ErrorReport, type Problem } from '../../base/errors.ts';
import { printable, shorten } from '../../base/printable.ts';
import { isBareError } from '../wording.ts';
import {
  type Block,
  fenceBlock,
  fitMarkdown,
  inOrder,
  listBlock,
  type MarkdownOptions,
  type Part,
  whole,
} from './fit.ts';
import { alert, fence } from './markup.ts';
import { nameCode, nameText, sentence } from './phrases.ts';

const LONGEST_LEAD = 600;
const LONGEST_PROBLEM = 4000;

/** Splits a message into its first line and the rest, for a code block. A very long first line goes into both. */
function splitMessage(message: string): { lead: string; rest: string } {
  const text = printable(message).trim();
  const [first = ''] = text.split('\n', 1);
  const rest = first.length > LONGEST_LEAD ? text : text.slice(first.length + 1);
  return { lead: sentence(shorten(first, LONGEST_LEAD)), rest };
}

function messageBlock(message: string, frame: (lead: string) => string): Block {
  const { lead, rest } = splitMessage(message);
  return inOrder(whole(lead && frame(lead)), fenceBlock(rest));
}

function problemItem(problem: Problem): string {
  const { lead, rest } = splitMessage(problem.message);
  const words = [problem.severity === 'error' ? '**Error**' : 'Warning', nameCode(describePosition(problem))];
  const lines = [
    isBareError(problem) && lead ? lead : `${words.filter(Boolean).join(' at ')}: ${lead}`,
    ...(rest ? fence(shorten(rest, LONGEST_PROBLEM)).split('\n') : []),
    ...(problem.diff ? fence(shorten(problem.diff, LONGEST_PROBLEM), 'diff').split('\n') : []),
    ...(problem.remedy ? [sentence(problem.remedy)] : []),
  ];
  return `- ${lines.join('\n  ')}`;
}

export function problemsBlock(problems: Problem[]): Block {
  const errorsFirst = problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return listBlock(errorsFirst, { line: problemItem });
}

/** What went wrong and what to do, ranked 1 to 3. */
export function errorParts({ message, problems = [], remedy = '' }: ErrorReport): Part[] {
  return [
    { block: messageBlock(message, (lead) => alert('CAUTION', lead)), rank: 1, share: 0.3 },
    { block: problemsBlock(problems), rank: 3, share: 0.2 },
    { block: messageBlock(remedy, (lead) => `**What to do:** ${lead}`), rank: 2, share: 0.2 },
  ];
}

/** `title` is plain text. */
export function errorMarkdown(report: ErrorReport, options: MarkdownOptions & { title: string }): string {
  return fitMarkdown(`### ${nameText(options.title)}`, errorParts(report), options);
}
