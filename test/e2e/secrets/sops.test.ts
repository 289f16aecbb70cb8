import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap } from '../../support/objects.ts';
import { run, toolPath } from '../../support/tools.ts';

test('ciphertext stops an apply before any write, but no rollback or destroy', async ({ sandbox }) => {
  const write = (version: string, file: string) =>
    sandbox.project({
      manifests: [
        sandbox.kustomization('first', [configMap('first', { version })]),
        sandbox.kustomization('second', [configMap('second', { file })]),
      ],
    });
  for (const version of ['1', '2']) {
    write(version, 'plain');
    await sandbox.succeed(['apply', '--sync']);
  }
  const recipient = /age1\w+/.exec(await run(toolPath('age-keygen', 'sops'), []))[0];
  const args = ['encrypt', `--age=${recipient}`, '--filename-override=a.env'];
  write('3', await run(toolPath('sops', 'sops'), args, { input: 'a=b' }));

  const { code, output } = await sandbox.tazuna(['apply', '--sync']);
  expect(code).toBe(1);
  expect(output).toMatch(/manifest second: ConfigMap.*\(data\.file\) is SOPS-encrypted.*sops decrypt/s);
  expect((await sandbox.live(configMap('first'))).data).toEqual({ version: '2' });

  await sandbox.succeed(['rollback', 'first']);
  expect((await sandbox.live(configMap('first'))).data).toEqual({ version: '1' });
  await sandbox.succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await sandbox.live(configMap('second'))).toBeUndefined();
});
