import { TazunaError } from '../base/errors.ts';

function lacksSecret(error: unknown): error is TazunaError {
  return error instanceof TazunaError && error.code === 'secret';
}

/**
 * The error to report for several failed renders. A run without keys, such as a fork's, passes if only secrets are
 * missing. So any other failure comes first, and otherwise the error names every manifest.
 */
export function combinedFailure(errors: unknown[]): unknown {
  const [first, ...more] = errors.filter(lacksSecret);
  const other = errors.find((error) => !lacksSecret(error));
  if (other || !first || more.length === 0) return other ?? first;
  const message = [first, ...more].map((error) => error.message).join('\n');
  return new TazunaError('secret', message, { remedy: first.remedy, problems: first.problems, cause: first });
}
