import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';

test("only apply prints a GenesisSecret's stdout output", async ({ sandbox }) => {
  const spec = { provider: 'ci', secrets: [{ items: { A: { mapTo: 'TOKEN' } } }], outputs: [{ stdout: {} }] };
  sandbox.write({ 'ci.env': 'A=shown-on-request\n', 'secret.yaml': { spec } });
  sandbox.project({
    providers: [{ name: 'ci', type: 'envfile', envfile: { path: 'ci.env' } }],
    manifests: [{ name: 'token', type: 'genesissecret', path: 'secret.yaml' }],
  });

  expect((await sandbox.succeed(['plan'])).output).not.toContain('shown-on-request');
  expect((await sandbox.succeed(['apply'])).stdout).toMatch(/^TOKEN=shown-on-request$/m);
});
