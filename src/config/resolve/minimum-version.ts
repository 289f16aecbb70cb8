import parse from 'semver/functions/parse.js';
import { VERSION } from '../../base/version.ts';
import type { Findings } from '../reader/findings.ts';
import type { SpecInput } from '../schema/file.ts';

export function checkMinimumVersion(spec: SpecInput, findings: Findings): void {
  const written = spec.minimumSupportedTazunaVersion?.trim();
  if (!written) return;
  const where = [spec, 'minimumSupportedTazunaVersion'] as const;
  const padded = written.replace(/^(v?\d+)(\.\d+)?(?=$|[-+])/, (_, major, minor = '.0') => `${major}${minor}.0`);
  const minimum = parse(padded);
  if (!minimum) findings.error(where, `"${written}" is not a semantic version`, `Write one such as "${VERSION}".`);
  else if (minimum.compare(VERSION) > 0) {
    findings.error(where, `the file needs tazuna ${written}, and this is ${VERSION}`, 'Use a newer version of tazuna.');
  }
}
