import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { findSecretKey, generateSecretKey } from '../../src/secrets/files/secret-key.ts';

it("looks for the key in Nelm's order", async () => {
  const home = mkdtempSync(join(tmpdir(), 'tazuna-key-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const [global, local, werf, nelm] = Array.from({ length: 4 }, generateSecretKey);
  const find = (env = {}) => findSecretKey({ HOME: home, ...env }, home);

  await expect(find()).rejects.toThrow('none is set');
  mkdirSync(join(home, '.werf'));
  writeFileSync(join(home, '.werf/global_secret_key'), `${global}\n`);
  expect(await find()).toBe(global);
  writeFileSync(join(home, '.werf_secret_key'), `\ufeff${local}\r\n`, 'utf16le');
  expect(await find()).toBe(local);
  expect(await find({ NELM_SECRET_KEY: '', WERF_SECRET_KEY: werf })).toBe(werf);
  expect(await find({ NELM_SECRET_KEY: nelm, WERF_SECRET_KEY: werf })).toBe(nelm);
});

it.each(['a'.repeat(31), 'a'.repeat(40), 'g'.repeat(32)])('refuses the key %s without showing it', async (key) => {
  await expect(findSecretKey({ NELM_SECRET_KEY: key }, '.')).rejects.toThrow(
    /^NELM_SECRET_KEY is not a secret key: a key is 32, 48 or 64 hexadecimal digits\.$/,
  );
});
