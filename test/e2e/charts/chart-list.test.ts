import { expect, onTestFinished } from 'vitest';
import { chartFiles, pushChart, serveCharts, under } from '../../support/charts.ts';
import { test } from '../../support/e2e.ts';
import { startRegistry } from '../../support/registry.ts';

test('chart list shows every release, and on request the latest versions', async ({ sandbox }) => {
  const registry = await startRegistry();
  onTestFinished(registry.stop);
  const at = (name, version) => chartFiles(name, 'a: b', {}, version);
  const repo = await serveCharts([at('db', '1.0.0'), at('db', '1.10.0'), at('db', '2.0.0-rc.1')], 'me:hunter2');
  for (const version of ['3.0.0', '3.1.0']) await pushChart(registry.host, at('cache', version));
  const oci = `oci://${registry.host}/charts`;
  sandbox.write({
    ...under('local', at('local', '0.1.0')),
    'apps/helmfile.yaml': {
      repositories: [{ name: 'private', url: repo, username: 'me', password: 'hunter2' }],
      releases: [
        { name: 'a', chart: 'private/db', version: '1.0.0' },
        { name: 'b', chart: 'private/absent' },
        { name: 'c', chart: '../local' },
      ],
    },
  });
  sandbox.project({
    manifests: [
      { name: 'apps', type: 'helmfile', path: 'apps' },
      { name: 'own', type: 'helm', path: 'local', helm: { namespace: 'shop' } },
      { name: 'cache', type: 'helm', helm: { chart: `${oci}/cache`, version: '3.0.0', namespace: 'shop' } },
      sandbox.kustomization('plain', []),
    ],
  });
  const cells = ({ stdout }) =>
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.split(/ {2,}/));
  const table = [
    ['CHART', 'RELEASE', 'FILE', 'VERSION', 'LATEST'],
    ['private/db', 'a', 'apps/helmfile.yaml', '1.0.0', '1.10.0'],
    ['private/absent', 'b', 'apps/helmfile.yaml', '-', '(error)'],
    ['../local', 'c', 'apps/helmfile.yaml', '-', '-'],
    ['local', 'own', 'tazuna.yaml', '0.1.0', '-'],
    [`${oci}/cache`, 'cache', 'tazuna.yaml', '3.0.0', '3.1.0'],
  ];

  expect(cells(await sandbox.succeed(['chart', 'list']))).toEqual(table.map((row) => row.slice(0, -1)));
  const checked = await sandbox.succeed(['chart', 'list', '--check-latest']);
  expect(cells(checked)).toEqual(table);
  expect(checked.stderr).toContain('Cannot find the latest version of absent');
});
