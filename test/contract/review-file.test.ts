import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HAS_VERSION_1 } from '../../src/contract/review.ts';
import { readReviewFile } from '../../src/contract/review-file.ts';
import { objectId } from '../../src/objects/object.ts';
import { differenceFacts } from '../../src/plan/changes/source-facts.ts';
import { factFingerprint } from '../../src/plan/review/fingerprints.ts';
import { folderWith } from '../config/folder.ts';
import { configMap } from '../support/objects.ts';

const SAMPLE = join(import.meta.dirname, 'fixtures/format-1/plan.json');

test('a plan file of format 1 still allows the change that it was written for', async () => {
  const [before, after] = ['old', 'new'].map((mode) => configMap('settings', { mode }, { namespace: 'default' }));
  const { target, fingerprints } = await readReviewFile(SAMPLE);
  expect(fingerprints).toEqual([
    ...differenceFacts(before, after).map((fact) => factFingerprint(target.id, objectId(after), fact)),
    HAS_VERSION_1,
  ]);
  expect(fingerprints).toHaveLength(2);
});

test.each([
  [(text) => text.slice(0, 200), 'is not JSON'],
  [() => '[]', 'is not a plan'],
  [(text) => text.replace('"facts"', '"fats"'), 'is damaged'],
])('a damaged plan file is refused (%#)', async (damage, message) => {
  const folder = folderWith({ 'plan.json': damage(readFileSync(SAMPLE, 'utf8')) });
  await expect(readReviewFile(join(folder, 'plan.json'))).rejects.toThrow(message);
});
