// The engine's errors name command-line flags. In a workflow, the reader sets inputs and reruns jobs.
import type { ErrorReport, Problem } from '../../base/errors.ts';

const REMEDY_TERMS: [RegExp, string][] = [
  [/with --(force-adoption|context)\b/g, 'with the input $1'],
  [/the command again/g, 'the job again'],
];

function translated<T extends ErrorReport | Problem>(error: T): T {
  const message = error.message.replace(/^--image (\S+)/, 'The name $1 in the images input');
  const remedy = error.remedy && REMEDY_TERMS.reduce((text, [flag, input]) => text.replace(flag, input), error.remedy);
  return { ...error, message, ...(remedy && { remedy }) };
}

export function inWorkflowTerms(error: ErrorReport): ErrorReport {
  return { ...translated(error), ...(error.problems && { problems: error.problems.map(translated) }) };
}
