import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { INTENDED_DIFFERENCES } from '../e2e/differential/intended-differences.ts';
import { REPO_ROOT } from '../support/tools.ts';

test('the manual lists exactly the differences from Helm that the differential test allows', () => {
  const sections = readFileSync(join(REPO_ROOT, 'docs/differences.md'), 'utf8').split(/^## /m);
  const lines = sections.find((section) => section.startsWith('From Helm\n'))?.split('\n') ?? [];
  const [, , ...rows] = lines.filter((line) => line.startsWith('|'));

  expect(rows).toEqual(INTENDED_DIFFERENCES.map(({ row }) => `| ${row.join(' | ')} |`));
});
