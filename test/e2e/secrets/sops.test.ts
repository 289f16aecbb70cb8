import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap } from '../../support/objects.ts';
import { encrypt, SOPS_ENV } from '../../support/sops.ts';
import { pathWithTools } from '../../support/tools.ts';

test('SOPS values are deployed and hidden, and only a render needs the key', async ({ sandbox }) => {
  const keyless = { env: { PATH: pathWithTools('sops') } };
  const withKey = { env: { ...keyless.env, ...SOPS_ENV } };
  const write = async (version: string) => {
    const names = ['first', 'second'];
    sandbox.project({
      manifests: [
        sandbox.kustomization('plain', [configMap('plain', { version })]),
        ...names.map((name) => sandbox.kustomization(name, [])),
      ],
    });
    for (const name of names) {
      const text = JSON.stringify(configMap(name, { token: `canary-${version}`, open: `shown-${version}` }));
      sandbox.write({ [`${name}/objects.yaml`]: await encrypt('yaml', text, '--encrypted-regex=^token$') });
    }
  };
  const outputs = [];
  const succeed = async (args, options) => {
    const { output, stdout } = await sandbox.succeed(args, options);
    outputs.push(output);
    return stdout;
  };
  await write('1');
  await succeed(['apply', '--sync'], withKey);

  await write('2');
  const locked = await sandbox.tazuna(['apply', '--sync'], keyless);
  expect(locked.code).toBe(1);
  for (const name of ['first', 'second']) {
    expect(locked.output).toContain(`manifest ${name}: ${name}/objects.yaml is SOPS-encrypted and cannot be decrypted`);
  }
  expect((await sandbox.live(configMap('plain'))).data).toEqual({ version: '1' });

  const plan = async () => JSON.parse(await succeed(['plan', '--output=json'], withKey));
  const before = await plan();
  expect(JSON.stringify(before)).toContain('shown-2');
  await write('2');
  const after = await plan();
  expect([after.digest, after.manifests]).toEqual([expect.any(String), before.manifests]);
  expect(after.digest).toBe(before.digest);
  await succeed(['apply', '--sync', '--log-level=debug'], withKey);
  expect((await sandbox.live(configMap('first'))).data.token).toBe('canary-2');

  await succeed(['rollback', 'first'], keyless);
  expect((await sandbox.live(configMap('first'))).data.token).toBe('canary-1');
  await succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await sandbox.live(configMap('second'))).toBeUndefined();
  expect(outputs.join('\n')).not.toContain('canary-');
});
