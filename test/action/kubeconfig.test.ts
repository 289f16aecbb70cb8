import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { placeKubeconfig } from '../../src/action/engine/kubeconfig.ts';

const KUBECONFIG = `clusters: []
users:
  - { name: a, user: { token: token-canary, username: administrator, password: short } }
  - name: b
    user:
      client-key-data: a2V5LWNhbmFyeQ==
      exec: { env: [{ name: AWS_SECRET_ACCESS_KEY, value: exec-canary }, { name: AWS_REGION, value: ap-northeast-1 }] }
`;
const folder = mkdtempSync(join(tmpdir(), 'tazuna-kubeconfig-'));
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  ['YAML', KUBECONFIG],
  ['base64 in lines', Buffer.from(KUBECONFIG).toString('base64').replace(/.{76}/g, '$&\r\n')],
  ['base64 of UTF-16', Buffer.from(`\ufeff${KUBECONFIG}`, 'utf16le').toString('base64')],
])('writes %s to a file and masks its credentials', async (_, input) => {
  const masks: string[] = [];
  const file = await placeKubeconfig(input, folder, (secret) => masks.push(secret));

  expect(readFileSync(file, 'utf8')).toBe(KUBECONFIG);
  expect(masks).toEqual(['token-canary', 'a2V5LWNhbmFyeQ==', 'exec-canary']);
});

test('takes paths as they are', async () => {
  const paths = ['one file', 'other'].map((name) => join(folder, name));
  for (const path of paths) writeFileSync(path, '');
  expect(await placeKubeconfig(paths.join(delimiter), folder, () => {})).toBe(paths.join(delimiter));
  expect(await placeKubeconfig(['', ...paths, ''].join(delimiter), folder, () => {})).toBe(paths.join(delimiter));
});

test('keeps merge keys, and masks the credentials that they bring', async () => {
  const input =
    'x: &base { as: reader, token: merged-canary }\nclusters: []\nusers: [{ name: a, user: { <<: *base } }]\n';
  const masks: string[] = [];
  expect(readFileSync(await placeKubeconfig(input, folder, (secret) => masks.push(secret)), 'utf8')).toBe(input);
  expect(masks).toEqual(['merged-canary']);
});

test('refuses anything else without quoting it', async () => {
  const error = await placeKubeconfig(`${KUBECONFIG}  broken: [`, folder, () => {}).catch((thrown) => thrown);
  expect(error.message).toContain('neither a kubeconfig');
  expect(JSON.stringify([error.message, error])).not.toContain('canary');
});
