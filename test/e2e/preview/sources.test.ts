import { expect, onTestFinished } from 'vitest';
import { pushArtifact, tgzOf } from '../../support/artifacts.ts';
import { test } from '../../support/e2e.ts';
import { configMap, crd, deployment, job, namespace, object, secret, service } from '../../support/objects.ts';
import { startRegistry } from '../../support/registry.ts';
import { flagsFor, inPreview, previewNamespace, previewsOf, projectFile, stream } from './project.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
// biome-ignore lint/suspicious/noTemplateCurlyInString: a placeholder of `substitute`
const PLACEHOLDER = '${WHO}';

test('every manifest type deploys into the preview, and production is neither written nor copied', async ({
  sandbox,
}) => {
  const { namespace: production, id } = sandbox;
  const own = sandbox.unique('pr-12');
  const workload = (name: string) => deployment(name, { image: 'shop:1', labels: { who: PLACEHOLDER } });
  const seen = (name: string, more = {}) => configMap(name, { chart: '{{ .Release.Namespace }}', ...more });
  const chart = (folder: string, ...objects: unknown[]) => ({
    [`${folder}/Chart.yaml`]: stream({ apiVersion: 'v2', name: 'chart', version: '1.0.0' }),
    [`${folder}/values.yaml`]: '{}',
    [`${folder}/templates/all.yaml`]: objects
      .map((one) => (typeof one === 'string' ? one : stream(one)))
      .join('\n---\n'),
  });
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const artifact = {
    'kustomization.yaml': stream({ namespace: production, resources: ['a.yaml'] }),
    'a.yaml': stream(workload('oras')),
  };
  await pushArtifact(`${registry.host}/shop:1`, [tgzOf(artifact)]);
  await sandbox.api.apply(sandbox.placed(secret('database', { password: 'production-password' })));
  const group = `${id}.example.com`;
  const subjects = [production, 'monitoring'].map((home) => ({
    kind: 'ServiceAccount',
    name: 'default',
    namespace: home,
  }));
  const binding = object(RBAC, 'RoleBinding', 'view', {}, { roleRef: { kind: 'ClusterRole', name: 'view' }, subjects });
  const waits = {
    'own.external-dependency.werf.io/resource': 'secret/keys',
    'own.external-dependency.werf.io/namespace': production,
  };
  const release = {
    ...{ name: 'cache', namespace: sandbox.unique('cache'), chart: './chart', values: ['values.yaml.gotmpl'] },
    hooks: [{ events: ['presync'], command: 'touch', args: [sandbox.path('hook-ran')] }],
  };
  const outputs = [
    { kubernetesSecret: { namespace: production, name: 'keys', context: 'production' } },
    { stdout: {} },
  ];
  sandbox.write({
    'plain.yaml': [
      ...[namespace(sandbox.unique('extra')), crd(group, 'Widget'), object(`${group}/v1`, 'Widget', 'one')],
      ...[workload('yaml'), binding, configMap('waits', {}, { annotations: waits })],
      service('yaml', {}, { type: 'NodePort', ports: [{ port: 80, nodePort: 30_080 }], externalIPs: ['192.0.2.1'] }),
    ],
    'kustomize/kustomization.yaml': {
      ...{
        namespace: production,
        resources: ['a.yaml'],
        helmCharts: [{ name: 'chart', releaseName: 'k', namespace: production }],
      },
      patches: [
        {
          target: { name: 'inflated', namespace: production },
          patch: '[{"op":"add","path":"/data/patched","value":"yes"}]',
        },
      ],
    },
    'kustomize/a.yaml': workload('kustomize'),
    ...chart('kustomize/charts/chart', {
      ...seen('inflated'),
      metadata: { name: 'inflated', namespace: '{{ .Release.Namespace }}' },
    }),
    ...chart(
      'helm',
      workload('helm'),
      seen('helm', { found: `{{ lookup \`v1\` \`Secret\` \`${production}\` \`database\` | len }}` }),
      job('migrate', { namespace: production, annotations: { 'helm.sh/hook': 'pre-install' } }),
    ),
    'helm/crds/crd.yaml': crd(group, 'Gadget'),
    'helmfile/helmfile.yaml': { releases: [release] },
    'ordered/helmfile.yaml': {
      releases: [
        { name: 'first', namespace: 'data', chart: './first' },
        { name: 'later', namespace: production, chart: './later', needs: ['data/first'] },
      ],
    },
    ...chart('ordered/first', seen('first')),
    'helmfile/values.yaml.gotmpl': 'home: {{ .Release.Namespace }}',
    ...chart('helmfile/chart', workload('helmfile'), seen('helmfile', { values: '{{ .Values.home }}' })),
    ...chart('ordered/later', seen('later', { url: 'db.data.svc' })),
    'pinned/helmfile.yaml': { namespace: production, releases: [{ name: 'pinned', chart: './chart' }] },
    ...chart('pinned/chart', seen('pinned')),
    'keys.env': 'KEY=preview-key-value\n',
    'keys.yaml': { spec: { provider: 'keys', secrets: [{ items: { KEY: { mapTo: 'KEY' } } }], outputs } },
  });
  const manifests = [
    { name: 'keys', type: 'genesissecret', path: 'keys.yaml' },
    { name: 'yaml', type: 'yaml', path: 'plain.yaml', yaml: { defaultNamespace: production } },
    { name: 'kustomize', type: 'kustomize', path: 'kustomize', kustomize: { enableHelm: true } },
    { name: 'helm', type: 'helm', path: 'helm', helm: { namespace: sandbox.unique('web') } },
    { name: 'helmfile', type: 'helmfile', path: 'helmfile', helmfile: { syncHooks: true } },
    { name: 'ordered', type: 'helmfile', path: 'ordered' },
    { name: 'pinned', type: 'helmfile', path: 'pinned' },
    {
      name: 'oras',
      type: 'oras',
      oras: { reference: `${registry.host}/shop:1`, plainHTTP: true, delegate: { type: 'kustomize' } },
    },
  ].map((entry) =>
    ['keys', 'ordered', 'pinned'].includes(entry.name) ? entry : { ...entry, substitute: { WHO: '{{ .Vars.who }}' } },
  );
  const absent = {
    resource: { apiVersion: 'v1', kind: 'Secret' },
    namespace: production,
    name: 'database',
    shouldExist: false,
  };
  const spec = {
    ...{ manifests, vars: { who: 'for-{{ .Preview }}' }, tests: [{ type: 'ExistNonExist', existNonExist: absent }] },
    providers: [{ name: 'keys', type: 'envfile', envfile: { path: 'keys.env' } }],
  };
  sandbox.write(projectFile(sandbox, {}, spec));
  const flags = [...flagsFor(12), '--sync', '--prune', '--force-adoption', '--image', 'shop=shop:2'];

  const plan = await sandbox.succeed(['plan', ...flags]);
  expect(await sandbox.writes()).toEqual([]);
  expect(plan.stdout.replace(/\s+/g, ' ')).toMatch(
    /leaves out cluster-scoped objects: Namespace \S+-extra, CustomResourceDefinition/,
  );
  for (const words of [
    'Widget one',
    'spec.ports.nodePort',
    'runs no sync hook',
    'stdout output',
    'outside the preview, in data.url',
  ])
    expect(plan.stdout.replace(/\s+/g, ' ')).toContain(words);

  const applied = await sandbox.succeed(['apply', ...flags]);
  expect(applied.output).not.toContain('preview-key-value');
  const elsewhere = (await sandbox.requests()).filter(
    (request) => request.resource !== 'namespaces' && request.namespace && request.namespace !== own,
  );
  expect(elsewhere.filter((request) => request.namespace !== 'kube-system')).toEqual([]);
  const places = (await sandbox.writes()).map((write) =>
    write.resource === 'namespaces' ? write.name : write.namespace,
  );
  expect(new Set(places)).toEqual(new Set([own]));
  for (const name of ['yaml', 'kustomize', 'helm', 'helmfile', 'oras']) {
    const { metadata, spec } = await inPreview(sandbox, 12, deployment(name));
    expect([name, metadata.labels.who, spec.template.spec.containers[0].image]).toEqual([name, 'for-pr-12', 'shop:2']);
  }
  const data = async (name: string) => (await inPreview(sandbox, 12, configMap(name))).data;
  expect(await data('helm')).toEqual({ chart: own, found: '0' });
  expect(await data('helmfile')).toEqual({ chart: own, values: own });
  for (const name of ['first', 'pinned']) expect(await data(name)).toEqual({ chart: own });
  expect(await data('inflated')).toEqual({ chart: own, patched: 'yes' });
  expect((await inPreview(sandbox, 12, binding)).subjects.map((subject) => subject.namespace)).toEqual([
    own,
    'monitoring',
  ]);
  expect((await inPreview(sandbox, 12, service('yaml'))).spec.externalIPs).toBeUndefined();
  for (const name of ['keys', 'sh.helm.release.v1.helm.v1', 'sh.helm.release.v1.cache.v1'])
    expect(await inPreview(sandbox, 12, secret(name, {})), name).toBeDefined();
  expect((await sandbox.start('test', ['-e', 'hook-ran']).done).code).toBe(1);
  const { labels } = (await sandbox.api.get(previewNamespace(sandbox, 12))).metadata;
  expect(labels['pod-security.kubernetes.io/enforce']).toBe('baseline');

  await sandbox.succeed(['plan', ...flags, '--detailed-exitcode']);
  const status = await sandbox.succeed(['status', ...flagsFor(12), '-o', 'json']);
  const objects = status.json.manifests.flatMap((manifest) => manifest.objects);
  expect(new Set(objects.map((one) => `${one.namespace} ${one.status}`))).toEqual(new Set([`${own} Ready`]));

  await sandbox.succeed(['destroy', ...flagsFor(12), '--force']);
  expect(await previewsOf(sandbox)).toEqual([]);
  expect(await sandbox.live(secret('database', {}))).toBeDefined();
});
