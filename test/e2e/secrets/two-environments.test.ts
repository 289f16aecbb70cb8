import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { pushArtifact, tgzOf } from '../../support/artifacts.ts';
import { chartFiles, HELMS, pushChart, serveCharts, snapshot } from '../../support/charts.ts';
import { configMap, deployment, object, secret } from '../../support/objects.ts';
import { standInForOp } from '../../support/op/stand-in.ts';
import { startRegistry } from '../../support/registry.ts';
import { pathWithTools, REPO_ROOT } from '../../support/tools.ts';
import { planComment, test } from '../action/scenario.ts';

const EXAMPLE = join(REPO_ROOT, 'examples/two-environments');
const EXAMPLE_KEY = '0'.repeat(32);
const VAULTS = { 'shop-production': { payments: [{ id: 'credential', label: 'credential', value: 'live-api-key' }] } };

function filesOf(folder: string) {
  return Object.fromEntries(Object.entries(snapshot(folder)).map(([path, text]) => [relative(folder, path), text]));
}

/** The example with its registry on loopback, and with two more manifests: a repository chart and an OCI chart. */
async function exampleFiles(host: string, namespace: string) {
  const chart = (name: string) => chartFiles(name, 'helm: {{ .Capabilities.HelmVersion.Version }}');
  await pushChart(host, chart('oci'));
  const remote = Object.entries({
    repository: { chart: 'repository', repo: await serveCharts([chart('repository')]) },
    oci: { chart: `oci://${host}/charts/oci` },
  }).map(([name, helm]) => ({
    name,
    type: 'helm',
    dependsOn: ['platform'],
    helm: { ...helm, version: '1.0.0', namespace },
  }));
  const files = filesOf(EXAMPLE);
  const project = files['tazuna.yaml'].replace(
    /( +)reference: registry\.example\.com/,
    `$1plainHTTP: true\n$1reference: ${host}`,
  );
  return { ...files, 'tazuna.yaml': project + remote.map((entry) => `    - ${JSON.stringify(entry)}\n`).join('') };
}

test.for([
  { ...HELMS[0], major: 3, environment: 'staging', context: 'staging-tokyo', apiKey: 'example-sandbox-key' },
  { ...HELMS[1], major: 4, environment: 'production', context: 'prod-tokyo', apiKey: 'live-api-key' },
])(
  'every type reaches $environment through pull requests, under $helm',
  async (target, { scenario, sandbox, onTestFinished }) => {
    const { toolset, major, environment, context, apiKey } = target;
    const namespace = `shop-${environment}`;
    const registry = await startRegistry();
    onTestFinished(() => registry.stop());
    const publish = (files) => pushArtifact(`${registry.host}/platform/policies:1.0.0`, [tgzOf(files)]);
    const policies = filesOf(join(EXAMPLE, 'policies'));
    const digest = await publish(policies);
    const { env } = standInForOp(sandbox.home, VAULTS, pathWithTools(toolset));
    scenario.inputs = { environment, 'secret-key': EXAMPLE_KEY, kubeconfig: sandbox.writeKubeconfig({ context }) };
    const live = (wanted) => sandbox.live({ ...wanted, metadata: { ...wanted.metadata, namespace } });

    const first = await scenario.propose(await exampleFiles(registry.host, namespace), { env });
    expect(await sandbox.writes()).toEqual([]);
    expect(planComment(first).body).toContain('12 to create');
    expect(planComment(first).body).toContain(digest);
    await scenario.passes(scenario.repository.merge(first), { env });

    expect(
      await live(object('networking.k8s.io/v1', 'NetworkPolicy', 'allow-own-namespace-and-ingress')),
    ).toBeDefined();
    expect(await live(secret('payments', {}))).toMatchObject(secret('payments', { PAYMENTS_API_KEY: apiKey }));
    const decrypted = { DATABASE_PASSWORD: `example-${environment}-password`, LICENCE: 'example-licence-0001' };
    expect(await live(secret('shop', {}))).toMatchObject(secret('shop', decrypted));
    expect((await live(deployment('cache'))).status.readyReplicas).toBe(1);
    for (const name of ['repository-repository', 'oci-oci']) {
      expect((await live(configMap(name))).data.helm).toMatch(`v${major}.`);
    }

    const second = await scenario.propose({ [`shop/${environment}/values.yaml`]: 'tag: 1.30.0\n' }, { env });
    expect(planComment(second).body).toContain('in 1 of 7 manifests');
    const merge = scenario.repository.merge(second, 'squash');
    await publish({
      ...policies,
      'network-policy.yaml': policies['network-policy.yaml'].replace('name: ingress', 'name: other'),
    });
    const { log, outputs } = await scenario.refuses(merge, { env });
    expect(log).toContain('allow-own-namespace-and-ingress');
    const { manifests } = JSON.parse(readFileSync(outputs['plan-file'], 'utf8'));
    expect(manifests.flatMap(({ previousOrigin }) => previousOrigin ?? [])).toEqual([expect.stringContaining(digest)]);
    await publish(policies);
    await scenario.passes(merge, { env });
    expect((await live(deployment('shop'))).spec.template.spec.containers[0].image).toMatch(/:1\.30\.0$/);
  },
);
