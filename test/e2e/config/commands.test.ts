import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';

test('check reports as text, JSON and Markdown, fixes names, and asks the cluster nothing', async ({ sandbox }) => {
  const text = '# Kept.\nspec:\n  manifests:\n    - type: kustomize\n      path: app\n      tags: [web, all]\n';
  sandbox.write({ 'tazuna.yaml': text, 'app/kustomization.yaml': '' });
  const [plain, json, markdown] = await Promise.all(
    ['text', 'json', 'markdown'].map((format) => sandbox.tazuna(['check', '--output', format])),
  );
  expect([plain.code, json.code, markdown.code]).toEqual([1, 1, 1]);
  expect(plain.stdout).toContain('tazuna.yaml:4:7: error: a manifest has no name');
  expect(json.json).toMatchObject({
    kind: 'check',
    ok: false,
    problems: [{ file: 'tazuna.yaml', line: 4, column: 7 }],
  });
  expect(markdown.stdout).toContain('**1 error**');

  expect((await sandbox.succeed(['check', '--fix'])).stdout).toBe('fixed: tazuna.yaml\nok\n');
  expect(readFileSync(sandbox.path('tazuna.yaml'), 'utf8')).toBe(
    text.replace('- type', '- name: kustomize-app\n      type'),
  );
  expect((await sandbox.succeed(['tags'])).stdout).toBe('all:\n- kustomize-app\nweb:\n- kustomize-app\n');
  expect((await sandbox.succeed(['tags', '-t', 'web'])).stdout).toBe('web:\n- kustomize-app\n');
  expect(await sandbox.requests()).toEqual([]);
});

test('init writes a guarded project that deploys, and replaces nothing unasked', async ({ sandbox }) => {
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { a: 'b' } };
  sandbox.kustomization('base', [settings]);
  // The overlay's name becomes part of the state namespace, which must be this test's own.
  const environment = sandbox.id;
  for (const name of [environment, 'prod'])
    sandbox.write({ [`overlays/${name}/kustomization.yaml`]: { resources: ['../../base'] } });

  expect((await sandbox.succeed(['init'])).stdout).toMatch(
    /^created: tazuna.yaml\n +kustomize +overlays\/prod\n[\s\S]*uses: org\/tazuna-action@v1/,
  );
  expect(existsSync(sandbox.path('.github'))).toBe(false);
  const written = `${readFileSync(sandbox.path('tazuna.yaml'), 'utf8')}# Mine.\n`;
  sandbox.write({ 'tazuna.yaml': written });
  expect(await sandbox.tazuna(['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect((await sandbox.succeed(['init', '--workflow'])).stdout).toBe('created: .github/workflows/tazuna.yml\n');
  expect(readFileSync(sandbox.path('.github/workflows/tazuna.yml'), 'utf8')).toContain("environments: '*'");
  expect(readFileSync(sandbox.path('tazuna.yaml'), 'utf8')).toBe(written);

  const elsewhere = sandbox.writeKubeconfig({ context: 'testbed-2' });
  const refused = await sandbox.tazuna(['apply', '-e', environment, '--kubeconfig', elsewhere]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('has no context "testbed"') });
  expect(await sandbox.requests()).toEqual([]);
  await sandbox.succeed(['apply', '-e', environment]);
  expect(await sandbox.live(settings)).toMatchObject({ data: { a: 'b' } });
});
