import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { decrypt } from '../../../src/secrets/files/cipher.ts';
import { decryptValues } from '../../../src/secrets/files/secret-values.ts';
import { test } from '../../support/e2e.ts';
import { REPO_ROOT } from '../../support/tools.ts';

const KEY = '000102030405060708090a0b0c0d0e0f';
const NEW_KEY = 'f'.repeat(64);
const VALUES = 'chart/secret-values.yaml';

/** A sandbox with the sample chart in `chart/`. */
function prepare(sandbox) {
  cpSync(join(REPO_ROOT, 'test/secrets/fixtures/format-1'), sandbox.path('chart'), { recursive: true });
  const read = (name) => readFileSync(sandbox.path(name), 'utf8');
  const start = (args, env = {}, input?) =>
    sandbox.spawn(['secret', ...args.split(' ')], { env: { NELM_SECRET_KEY: KEY, ...env }, input });
  return {
    read,
    start,
    secret: (...args) => start(...args).done,
    values: (key = KEY) => decryptValues(read(VALUES), key, VALUES),
    temporary: () => readdirSync(sandbox.env.TMPDIR),
    editor(script) {
      sandbox.write({ 'editor.sh': script });
      return { EDITOR: 'sh editor.sh' };
    },
  };
}

test('encrypts and decrypts files and values with a new key', async ({ sandbox }) => {
  const { secret, read } = prepare(sandbox);
  const env = { NELM_SECRET_KEY: (await secret('key create')).stdout };
  expect(env.NELM_SECRET_KEY).toMatch(/^[\da-f]{32}\n$/);

  await secret('file encrypt - --out new/secret/tls.key', env, 'line\r\n');
  expect(read('new/secret/tls.key')).toMatch(/^1000[\da-f]{64}\n$/);
  expect((await secret('file decrypt new/secret/tls.key', env)).stdout).toBe('line\r\n');
  expect((await secret('file encrypt new/secret/tls.key', env)).stderr).toContain('is encrypted already');

  sandbox.write({ 'v.yaml': Buffer.from('\ufeff# note\r\npassword: pâté\r\n', 'utf16le') });
  await secret('values encrypt v.yaml --out v.yaml', env);
  const first = read('v.yaml');
  sandbox.write({ 'v.yaml': `${first}added: later\n` });
  await secret('values encrypt v.yaml --out v.yaml', env);
  expect(read('v.yaml').replace(first, '')).toMatch(/^added: 1000[\da-f]{64}\n$/);
  expect((await secret('values decrypt v.yaml', env)).stdout).toBe('# note\npassword: pâté\nadded: later\n');

  const wrong = await secret('values decrypt v.yaml');
  expect(wrong).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('line 2: the key is wrong') });
  expect(wrong.output).not.toContain(KEY);
});

test('rotates the key of every file, or of none', async ({ sandbox }) => {
  const { secret, read, values } = prepare(sandbox);
  const env = { NELM_NEW_SECRET_KEY: NEW_KEY };
  const [sealed, plain, keystore] = [read(VALUES), values(), decrypt(read('chart/secret/keystore.bin'), KEY)];
  sandbox.write({ 'extra.yaml': 'password: never-encrypted\n' });

  const failed = await secret('key rotate chart extra.yaml', env);
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('extra.yaml, line 1: it is not encrypted') });
  expect(read(VALUES)).toBe(sealed);

  sandbox.write({ 'extra.yaml': sealed, 'chart/secret/deep/copy.bin': read('chart/secret/keystore.bin') });
  expect((await secret(`key rotate chart extra.yaml ./${VALUES}`, env)).code).toBe(0);
  expect(values(NEW_KEY)).toEqual(plain);
  expect(decryptValues(read('extra.yaml'), NEW_KEY, '')).toEqual(plain);
  expect(decrypt(read('chart/secret/deep/copy.bin'), NEW_KEY)).toEqual(keystore);
  expect(read(VALUES).replace(/1000\w+/g, '')).toBe(sealed.replace(/1000\w+/g, ''));
  expect(readdirSync(sandbox.path('chart'))).toEqual(['secret', 'secret-values.yaml']);
});

test('an edit changes only the ciphertext of what was edited', async ({ sandbox }) => {
  const { secret, read, values, editor, temporary } = prepare(sandbox);
  const before = read(VALUES);
  expect((await secret(`values edit ${VALUES}`, { EDITOR: 'true' })).stdout).toContain('is unchanged');
  await secret(`values edit ${VALUES}`, editor('sed s/hunter2/hunter3/ "$1" > "$1.new" && mv "$1.new" "$1"'));
  expect(values().database.password).toBe('hunter3');
  expect(read(VALUES).replace(parse(read(VALUES)).database.password, parse(before).database.password)).toBe(before);

  await secret('file edit chart/secret/new.txt', editor('printf created > "$1"'));
  expect(decrypt(read('chart/secret/new.txt'), KEY).toString()).toBe('created');
  expect(temporary()).toEqual([]);
});

test.for([
  ['invalid YAML', 'echo "token: *typed-by-hand" >> "$1"', 'not a valid values file'],
  ['a failing editor', 'echo "token: *typed-by-hand" >> "$1"; exit 3', 'The editor (sh editor.sh) failed'],
  ['a concurrent change', `echo "token: *typed-by-hand" >> "$1"; echo >> ${VALUES}`, 'changed while you were editing'],
])('after %s, the edit survives encrypted and can be resumed', async ([, script, message], { sandbox }) => {
  const { secret, read, values, editor, temporary } = prepare(sandbox);
  const before = read(VALUES);
  const failed = await secret(`values edit ${VALUES}`, editor(script));
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(failed.output).not.toContain('typed-by-hand');
  expect(read(VALUES).trim()).toBe(before.trim());
  expect(temporary()).toEqual([expect.stringMatching(/^tazuna-draft-/)]);

  const [resume, draft] = /--resume (\S+)/.exec(failed.stderr);
  expect(readFileSync(draft, 'utf8')).toMatch(/^1000[\da-f]+$/);
  await secret(
    `values edit ${VALUES} ${resume}`,
    editor('sed "s/[*]typed/typed/" "$1" > "$1.new" && mv "$1.new" "$1"'),
  );
  expect(values()).toMatchObject({ token: 'typed-by-hand', database: { password: 'hunter2' } });
});

test('plain text lies in a private folder, which a signal removes', async ({ sandbox }) => {
  const { start, editor, temporary } = prepare(sandbox);
  const editing = start(`values edit ${VALUES}`, editor('echo "a: b" >> "$1"; echo ready; exec sleep 60'));
  await editing.printed('ready');
  const folder = join(sandbox.env.TMPDIR, ...temporary());
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  editing.child.kill('SIGTERM');
  expect(await editing.done).toMatchObject({ code: 1, stderr: expect.stringContaining('--resume') });
  expect(existsSync(folder)).toBe(false);

  sandbox.write({ '.git/HEAD': '' });
  const inside = await start(`values edit ${VALUES}`, { TMPDIR: sandbox.dir, EDITOR: 'true' }).done;
  expect(inside.stderr).toContain('is in the repository');
});
