import type { CheckDocument } from '../../contract/documents.ts';
import { problemLines } from './error.ts';
import { joinLines, paintFor, type TextOptions } from './style.ts';

export function checkText(check: CheckDocument, options: TextOptions): string {
  const paint = paintFor(options);
  const problems = check.problems.flatMap((problem) => problemLines(problem, paint));
  return joinLines(check.ok ? [...problems, paint.green('ok')] : problems);
}
