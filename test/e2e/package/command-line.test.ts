import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, secret } from '../../support/objects.ts';

test.concurrent('build prints the objects, secrets included, without a cluster', async ({ sandbox }) => {
  const tagged = sandbox.kustomization(
    'app',
    [configMap('settings', { answer: 'yes' }), secret('key', { value: 'in-clear' })],
    { tags: ['web'] },
  );
  sandbox.project({ manifests: [tagged, sandbox.kustomization('other', [configMap('other')])] });

  const { stdout } = await sandbox.succeed(['build', '-t', 'web', '--offline=false'], {
    env: { KUBECONFIG: undefined },
  });

  expect(stdout.split('---\n')).toEqual([
    expect.stringMatching(/answer: ["']yes["']/),
    expect.stringContaining(btoa('in-clear')),
  ]);
});

test.concurrent('any switch takes a value, as Go reads it', async ({ sandbox }) => {
  sandbox.project({ manifests: [] });

  const [on, off, negative] = await Promise.all([
    sandbox.tazuna(['chart', 'list', '--check-latest=T']),
    sandbox.tazuna(['chart', 'list', '--check-latest=0']),
    sandbox.tazuna(['build', '--no-cache=true', '--offline']),
  ]);

  expect(on.stdout).toMatch(/LATEST\n$/);
  expect(off.stdout).toMatch(/VERSION\n$/);
  expect(negative.stderr).toContain("'--offline' cannot be used with option '--no-cache'");
});

test.concurrent('a command that finds nothing to work on says where it looked', async ({ sandbox }) => {
  sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('settings')], { tags: ['web'] })] });

  const [plan, status, destroy] = await Promise.all(
    [['plan', '-t', 'wbe'], ['status'], ['destroy']].map((args) => sandbox.tazuna(args)),
  );

  expect(plan.stderr).toContain('no manifest has the tag "wbe"');
  expect(status.stderr).toContain(`Namespace ${sandbox.stateNamespace} of context "testbed" has no state`);
  expect([destroy.code, destroy.stderr]).toEqual([1, expect.stringMatching(/^error: destroy is blocked/)]);
});
