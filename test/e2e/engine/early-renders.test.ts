import { chmodSync, readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { encrypt, SOPS_ENV } from '../../support/sops.ts';
import { pathWithTools, toolPath } from '../../support/tools.ts';

/** Puts a script in front of each tool, which notes the call and then runs the given command. */
function recordCalls(sandbox: Sandbox, commands: Record<string, string>) {
  sandbox.write({ calls: '' });
  for (const [tool, command] of Object.entries(commands)) {
    sandbox.write({ [`bin/${tool}`]: `#!/bin/sh\necho ${tool} >> '${sandbox.path('calls')}'\n${command}\n` });
    chmodSync(sandbox.path('bin', tool), 0o755);
  }
  return {
    env: { ...SOPS_ENV, PATH: [sandbox.path('bin'), pathWithTools()].join(delimiter) },
    calls: () => readFileSync(sandbox.path('calls'), 'utf8').split('\n').filter(Boolean),
  };
}

test.concurrent('nothing is decrypted and no chart runs before the cluster has passed the guard', async ({
  sandbox,
}) => {
  const { env, calls } = recordCalls(sandbox, {
    kustomize: `exec '${toolPath('kustomize')}' "$@"`,
    helm: `exec '${toolPath('helm')}' "$@"`,
    sops: `exec '${toolPath('sops', 'sops')}' "$@"`,
  });
  const sealed = (name: string) =>
    encrypt(
      'yaml',
      JSON.stringify(sandbox.placed(configMap(name, { key: `secret-of-${name}` }))),
      '--encrypted-regex=^data$',
    );
  const manifests = [
    sandbox.kustomization('plain', [configMap('plain')]),
    sandbox.kustomization('sealed', []),
    { name: 'file', type: 'yaml', path: 'file.yaml' },
    sandbox.kustomization('inflated', [], { kustomize: { enableHelm: true } }),
  ];
  sandbox.write({
    'sealed/objects.yaml': await sealed('sealed'),
    'file.yaml': await sealed('file'),
    'inflated/kustomization.yaml': { helmCharts: [{ name: 'inner', releaseName: 'inner' }] },
    'inflated/charts/inner/Chart.yaml': { apiVersion: 'v2', name: 'inner', version: '1.0.0' },
    'inflated/charts/inner/values.yaml': {},
    'inflated/charts/inner/templates/object.yaml': sandbox.placed(configMap('inner')),
  });
  const slow = await sandbox.faultProxy();
  const untilRendering = () => eventually('the first render', () => calls().length > 0).then(() => sleep(1500));
  slow.add({ match: /kube-system$/, run: untilRendering });
  const plan = ['plan', '--kubeconfig', slow.kubeconfig];

  sandbox.project({ manifests, cluster_uid: '00000000-0000-0000-0000-000000000000' });
  const refused = await sandbox.tazuna(plan, { env });
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('cluster_uid')]);
  expect(calls()).toEqual(['kustomize']);

  sandbox.project({ manifests });
  const { json } = await sandbox.succeed([...plan, '--output', 'json'], { env });
  expect(json.manifests.map(({ changes }) => changes.length)).toEqual([1, 1, 1, 1]);
  expect(new Set(calls())).toEqual(new Set(['kustomize', 'sops', 'helm']));
});

test.concurrent('a chart that was started ahead ends with the run, also when it was started under the lock', async ({
  sandbox,
}) => {
  sandbox.project({ manifests: [sandbox.chart('chart', [configMap('chart')])] });
  const [hangs, outlived] = [sandbox.path('hangs'), 'outlived the run'];
  const { env, calls } = recordCalls(sandbox, {
    helm: `[ -e '${hangs}' ] && sleep 20 && echo '${outlived}' >> '${sandbox.path('calls')}'\nexec '${toolPath('helm')}' "$@"`,
  });
  // Another run changes the state just before the lock, so this one renders again. Then it cannot read the history.
  const proxy = await sandbox.faultProxy();
  const overtake = async () => {
    await sandbox.succeed(['apply']);
    const before = calls().length;
    sandbox.write({ hangs: '' });
    const untilRendering = () => eventually('the second render', () => calls().length > before);
    proxy.add({ match: /^GET .*tazuna\.chunk/, run: untilRendering, fault: { status: 403 } });
  };
  proxy.add({ match: /^POST .*leases/, times: 1, run: overtake });

  const { code, stderr } = await sandbox.tazuna(['apply', '--kubeconfig', proxy.kubeconfig], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining('tazuna.chunk')]);
  expect(calls()).not.toContain(outlived);
});
