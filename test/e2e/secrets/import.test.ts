import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { secret } from '../../support/objects.ts';
import { standInForOp } from '../../support/op/stand-in.ts';

const CANARY = 'canary-5c2e81f7a0';
const IMPORT = ['secret-to-genesissecret', '--op-host', 'example.1password.com', '--vault', 'My vault'];

test.concurrent('imported Secrets are taken over as they are, and then plan as unchanged', async ({ sandbox }) => {
  const op = standInForOp(sandbox.home, { 'My vault': {} });
  const { env } = op;
  const awkward = {
    ...{ 'tls.key': `-----BEGIN KEY-----\r\n${CANARY}\n`, empty: '', padded: ` ${CANARY}\t\n\n`, '1.10': '\ufeffé🔑' },
    ...{ username: `${CANARY}-user`, notesPlain: `${CANARY}-notes`, type: `${CANARY}-type`, on: 'no', On: 'yes' },
  };
  const metadata = { name: 'db.main', labels: { app: 'shop' }, annotations: { note: 'Rotated: yearly {{ x }}' } };
  const db = { ...secret('db.main', awkward), metadata };
  const pull = { ...secret('pull', { '.dockerconfigjson': '{"auths":{}}' }), type: 'kubernetes.io/dockerconfigjson' };
  const helm = { ...secret('sh.helm.release.v1.a.v1', { release: 'x' }), type: 'helm.sh/release.v1' };
  const imported = [db, secret('nothing', {}), pull];
  await sandbox.kubectl(['apply', '-f', '-'], JSON.stringify(db));
  for (const object of [...imported.slice(1), helm]) await sandbox.api.create(sandbox.placed(object));
  const args = [
    ...IMPORT,
    '--namespace',
    sandbox.namespace,
    '--dump-dir',
    'secrets',
    '--note',
    'Ask ops',
    '-l',
    'debug',
  ];
  const files = imported.map(({ metadata }) => `secrets/${metadata.name}.yaml`);
  const lines = (prefix: string) => files.map((file) => `${prefix} ${file}\n`).join('');

  const dry = await sandbox.succeed([...args, '--dry-run'], { env });
  expect(dry.stdout).toBe(lines('DRYRUN: generate GenesisSecret into'));
  expect([op.vaults(), existsSync(sandbox.path('secrets'))]).toEqual([{ 'My vault': {} }, false]);

  // As after a run that stopped between an item and its file.
  const first = await sandbox.succeed([...args, '--label-selector', 'app=shop'], { env });
  expect(first.stdout).toBe(`created: ${files[0]}\n`);
  rmSync(sandbox.path(files[0]));
  const second = await sandbox.succeed(args, { env });
  expect(second.stdout).toBe(lines('created:'));
  expect(second.stderr).toMatch(/skipped Secret.*sh\.helm\.release.*item db\.main exists/s);
  expect(op.vaults()['My vault']['db.main']).toContainEqual(
    expect.objectContaining({ id: 'notesPlain', value: expect.stringMatching(/\nAsk ops$/) }),
  );
  const shown = [
    dry.output,
    first.output,
    second.output,
    op.calls(),
    files.map((file) => readFileSync(sandbox.path(file))),
  ];
  for (const form of [CANARY, db.data.padded]) expect(shown.join()).not.toContain(form);
  expect(await sandbox.writes()).toEqual([]);

  const contents = async () =>
    (await Promise.all(imported.map((object) => sandbox.live(object)))).map(({ data, type, metadata }) => {
      const { uid, labels, annotations } = metadata;
      return { data, type, uid, labels, note: annotations?.note };
    });
  const before = await contents();
  sandbox.project({ manifests: files.map((path, index) => ({ name: `s${index}`, type: 'genesissecret', path })) });
  const { stdout: plan } = await sandbox.succeed(['plan', '--sync'], { env });
  const changedLines = plan.match(/^ {4,}[+-].*$/gm)?.map((line) => line.replace(/\s+/g, ' ').trim());
  expect(new Set(changedLines)).toEqual(
    new Set([
      '+ annotations:',
      '- kubectl.kubernetes.io/last-applied-configuration: (hidden)',
      `+ tazuna.pepabo.com/owner: ${sandbox.stateNamespace}`,
    ]),
  );
  await sandbox.succeed(['apply', '--sync'], { env });
  expect(await contents()).toEqual(before);
  await sandbox.succeed(['plan', '--sync', '--detailed-exitcode'], { env });

  expect((await sandbox.succeed(args, { env })).stdout).toBe(lines('unchanged:'));
  const state = await sandbox.succeed([...IMPORT, '--namespace', sandbox.stateNamespace], { env });
  expect(state.stderr).toMatch(/Tazuna's state.*has no matching Secret/s);
});

test.concurrent('what cannot come back is refused by name, and the rest is imported', async ({ sandbox }) => {
  const name = (suffix: string) => sandbox.unique(suffix);
  const field = (value: string) => [{ id: 'x', label: 'username', value }];
  const existing = { [name('other')]: field('another value'), [name('by-go')]: field(CANARY) };
  const op = standInForOp(sandbox.home, { 'My vault': existing });
  await sandbox.api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: name('second') } });
  const plain = (suffix: string) => secret(name(suffix), { username: CANARY });
  const secrets = [
    ...['other', 'by-go', 'twin', 'filed', 'fine'].map(plain),
    { ...plain('twin'), metadata: { name: name('twin'), namespace: name('second') } },
    { ...plain('binary'), data: { 'store.jks': '/u3+7Q==' } },
    secret(name('trimmed'), { token: `${CANARY}\n` }),
  ];
  for (const object of secrets) await sandbox.api.create(sandbox.placed(object));
  sandbox.write({ [`${name('filed')}.yaml`]: 'mine\n' });
  const args = [...IMPORT, '--namespace=', '--name-regex', sandbox.id];

  const { code, stderr, output } = await sandbox.tazuna(args, { env: { ...op.env, OP_STAND_IN_TRIMS: '1' } });

  expect([code, stderr]).toEqual([1, expect.stringContaining('6 of 8 Secrets cannot be imported')]);
  for (const refusal of [
    /-binary: .*store\.jks is binary/,
    /-filed: .*exists, with other content/,
    /-other: .*lacks its value of username/,
    /-trimmed: .*lacks its value of token/,
    /-twin: it would share its item/,
  ]) {
    expect(stderr).toMatch(refusal);
  }
  expect(output).not.toContain(CANARY);
  expect(readdirSync(sandbox.dir)).toEqual(['by-go', 'filed', 'fine'].map((suffix) => `${name(suffix)}.yaml`));
  expect(readFileSync(sandbox.path(`${name('filed')}.yaml`), 'utf8')).toBe('mine\n');
  expect(op.vaults()['My vault']).toEqual({
    ...existing,
    [name('fine')]: expect.anything(),
    [name('trimmed')]: expect.anything(),
  });

  for (const [flags, complaint] of [
    [['--vault', 'missing'], "isn't a vault"],
    [['--vault='], "Give the vault's name"],
    [['--op-host', 'https://example.1password.com'], 'Give a host alone'],
    [['--name-regex', '('], '--name-regex: '],
  ] as const) {
    const refused = await sandbox.tazuna([...args, ...flags], { env: op.env });
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining(complaint)]);
  }
});
