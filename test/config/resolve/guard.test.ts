import { expect, it } from 'vitest';
import { Findings } from '../../../src/config/reader/findings.ts';
import { resolveGuard } from '../../../src/config/resolve/guard.ts';

const plain = { context_matches: ['top'], cluster_uid: 'A' };
const spec = { ...plain, environments: { own: { context_matches: ['own'], cluster_uid: 'B' }, empty: {} } };

it.each([
  [spec, {}, ['top'], 'a', []],
  [spec, { environment: 'own' }, ['own'], 'b', []],
  [spec, { environment: 'empty' }, [], 'a', []],
  [spec, { environment: 'constructor' }, ['top'], 'a', ['warning']],
  [spec, { environment: 'other', requireEnvironment: true }, ['top'], 'a', ['error']],
  [plain, { environment: 'other' }, ['top'], 'a', []],
  [plain, { environment: 'other', requireEnvironment: true }, ['top'], 'a', ['error']],
])('chooses the guard of an environment: %#', async (input, choice, patterns, uid, severities) => {
  const findings = new Findings();
  expect(await resolveGuard(input, choice, findings)).toEqual({ patterns, mode: 'or', clusterUids: [uid] });
  expect(findings.problems.map(({ severity }) => severity)).toEqual(severities);
});
