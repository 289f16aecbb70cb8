import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { renderGenesisSecret } from '../../src/render/genesis-secret.ts';
import { resolveVars } from '../../src/render/helmfile/vars.ts';
import { checkout } from '../support/charts.ts';
import { standInForOp } from '../support/op/stand-in.ts';

const VAULTS = {
  'Shop ops': {
    db: [
      { id: 'password', label: 'password', value: 'hunter2' },
      { id: 'x1', label: 'token', value: 'first' },
      { id: 'x2', label: 'token', value: 'last' },
    ],
    garbled: 'password: hunter2',
  },
};
const DB = 'op://example.1password.com/Shop%20ops/db';

function prepare(envFile: string | Buffer = '') {
  const { context, secrets } = checkout({});
  const { directory } = context;
  const op = standInForOp(directory, VAULTS);
  Object.assign(context.env, op.env);
  writeFileSync(join(directory, 'ci.env'), envFile);
  context.providers.push(
    { name: 'ci', type: 'envfile', path: join(directory, 'ci.env') },
    { name: 'op', type: 'onepassword' },
  );
  const render = (spec) => {
    writeFileSync(join(directory, 'secret.yaml'), stringify({ spec: { outputs: [{ stdout: {} }], ...spec } }));
    return renderGenesisSecret(join(directory, 'secret.yaml'), context);
  };
  return { context, secrets, op, render };
}

const items = (...keys) => Object.fromEntries(keys.map((key) => [key, { mapTo: key }]));

describe('from 1Password', () => {
  it('gives the merged keys to every output, and reads an item once', async () => {
    const { render, op, secrets, context } = prepare();
    const metadata = { name: 'db', namespace: 'shop', labels: { a: 'b' } };
    const rendered = await render({
      secrets: [
        { uri: DB, items: { password: { mapTo: 'PASSWORD' }, x1: { mapTo: 'TOKEN' }, notesPlain: { mapTo: 'NOTES' } } },
        { uri: DB, preferLabel: true, items: { token: { mapTo: 'TOKEN' } } },
      ],
      outputs: [{ kubernetesSecret: metadata }, { kubernetesSecret: { name: 'copy', type: 'a/b' } }, { stdout: {} }],
    });
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      data: { NOTES: '', PASSWORD: btoa('hunter2'), TOKEN: btoa('last') },
    };
    expect(rendered.objects).toEqual([
      { object: { ...secret, metadata, type: 'Opaque' } },
      { object: { ...secret, metadata: { name: 'copy' }, type: 'a/b' } },
    ]);
    expect(rendered.stdout).toBe('NOTES=\nPASSWORD=hunter2\nTOKEN=last\n');
    expect([...secrets]).toEqual(expect.arrayContaining(['hunter2', 'last']));
    const asVar = { from: 'op', vault: 'Shop ops', item: 'db', field: 'token', key: 'label' };
    expect(await resolveVars({ asVar }, [], context)).toEqual({ asVar: 'first' });
    expect(op.calls()).toEqual(['--format json item get --vault Shop ops db']);
  });

  it('says what is wrong without showing a value', async () => {
    const { render, context } = prepare();
    const read = (uri, key = 'password') => render({ provider: 'op', secrets: [{ uri, items: items(key) }] });
    await expect(read(DB, 'token')).rejects.toMatchObject({
      message: '1Password item "db" in vault "Shop ops" has no field with the id "token".',
      remedy: expect.stringContaining('x1 (label "token")'),
    });
    await expect(read('op://host/Shop%20ops/garbled')).rejects.toThrow(
      /"Shop ops": op did not print an item as JSON\.$/,
    );
    await expect(read('op://host/other/db')).rejects.toThrow(`"other" isn't a vault`);
    await expect(read('op://host/other/--help')).rejects.toThrow('starts with "-"');
    await expect(read(undefined)).rejects.toThrow('no valid "uri"');
    await expect(render({ provider: 'vault' })).rejects.toThrow('no provider "vault"');
    context.env.PATH = '';
    await expect(read('op://host/third/db')).rejects.toMatchObject({ code: 'missing-tool' });
  });
});

describe('from an env file', () => {
  const LINES = `# note\n\nA=old\n  export A = a b \nB="  pâté "\nC='x"\nD=a=\\n$B # c\nE=\nexport=1\nUNLISTED=x\n`;
  const crlf = `\ufeff${LINES.replaceAll('\n', '\r\n')}`;

  it.each([
    ['UTF-8', LINES],
    ['UTF-8 with a BOM and CRLF', crlf],
    ['UTF-16', Buffer.from(crlf, 'utf16le')],
  ])('reads %s', async (_encoding, content) => {
    const { render, secrets } = prepare(content);
    const { stdout, warnings } = await render({ provider: 'ci', secrets: [{ items: items(...'ABCDE', 'export') }] });
    expect(stdout).toBe(`A=a b\nB=  pâté \nC='x"\nD=a=\\n$B # c\nE=\nexport=1\n`);
    expect(secrets).toContain('a b');
    expect(warnings).toEqual([expect.stringMatching(/^ci\.env, line 7: "#" .* value of D\./)]);
  });

  it.each([
    ['A=1\nhunter2\n', 'ci.env, line 2: expected KEY=VALUE.'],
    ['=hunter2\n', 'ci.env, line 1: expected KEY=VALUE.'],
    ['B=hunter2\n', 'ci.env has no line for A.'],
  ])('refuses %j', async (content, message) => {
    await expect(prepare(content).render({ provider: 'ci', secrets: [{ items: items('A') }] })).rejects.toMatchObject({
      message,
    });
  });
});
