import { expect, test } from 'vitest';
import { skippedHookWarnings } from '../../../src/render/helm/run-helm.ts';

test.each([
  ['level=INFO msg="skipping unknown hooks" hookTypes=crd-install', 'crd-install'],
  ['level=INFO msg="skipping unknown hooks" hookTypes="pre-install, x"', 'pre-install, x'],
  ['level=INFO msg="skipping unknown hooks" hookTypes=""', ''],
  ['manifest_sorter.go:199: info: skipping unknown hook: "crd-install"', 'crd-install'],
])('%s becomes a warning', (line, events) => {
  expect(skippedHookWarnings(`another line\n${line}\n`)).toEqual([expect.stringContaining(`hook: "${events}",`)]);
});
