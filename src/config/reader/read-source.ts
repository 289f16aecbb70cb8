import { relative } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { readTextFile } from '../../base/system/text.ts';
import type { Findings, Where } from './findings.ts';
import { type SourceFile, untemplated } from './source-file.ts';

const MAX_FILE_BYTES = 2 ** 19;

/** Reports a failure at `reference`, the place that names the file. Without one, it points at the file itself. */
export async function readSource(path: string, findings: Findings, reference?: Where): Promise<SourceFile | undefined> {
  const name = relative('.', path) || '.';
  try {
    return untemplated(name, await readTextFile(name, MAX_FILE_BYTES));
  } catch (thrown) {
    if (!(thrown instanceof TazunaError)) throw thrown;
    findings.error(reference ?? { file: name }, thrown.message, thrown.remedy);
    return undefined;
  }
}
