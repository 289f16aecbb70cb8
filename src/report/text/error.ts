import { describePosition, type ErrorReport, type Problem } from '../../base/errors.ts';
import { oneLine } from '../../base/printable.ts';
import { isBareError } from '../wording.ts';
import { diffLines, hanging, joinLines, type Paint, paintFor, type TextOptions } from './style.ts';

function remedyLines(remedy: string | undefined, paint: Paint): string[] {
  return remedy ? [`  ${paint.cyan('hint:')} ${hanging(remedy, 8)}`] : [];
}

/** In the form of a compiler's messages, which editors can follow. */
export function problemLines(problem: Problem, paint: Paint, label = `${problem.severity}:`): string[] {
  const position = oneLine(describePosition(problem));
  const severity = (problem.severity === 'error' ? paint.red : paint.yellow)(label);
  return [
    `${position && `${paint.bold(`${position}:`)} `}${severity} ${hanging(problem.message, 2)}`,
    ...diffLines(problem.diff ?? '', paint),
    ...remedyLines(problem.remedy, paint),
  ];
}

export function errorText(report: ErrorReport, options: TextOptions = { color: false }): string {
  const paint = paintFor(options);
  const problems = (report.problems ?? []).flatMap((problem) =>
    problemLines(problem, paint, isBareError(problem) ? '-' : undefined),
  );
  return joinLines([
    `${paint.red('error:')} ${hanging(report.message, 2)}`,
    ...problems.map((line) => `  ${line.replaceAll('\n', '\n  ')}`),
    ...remedyLines(report.remedy, paint),
  ]);
}
