import { describe, expect, onTestFinished } from 'vitest';
import { connect } from '../../../src/kube/connect.ts';
import { resolveContext } from '../../../src/kube/kubeconfig/context.ts';
import { renderHelm } from '../../../src/render/helm/helm.ts';
import { renderHelmfile } from '../../../src/render/helmfile/helmfile.ts';
import { chartFiles, checkout, dataByName, HELMS, under } from '../../support/charts.ts';
import { test } from '../../support/e2e.ts';
import { configMap, object, secret } from '../../support/objects.ts';

/** Gives the context a cluster, as an identity that may read the sandbox's namespace and nothing else. */
async function connectAsReader(sandbox, context) {
  const { user, token } = await sandbox.api.serviceAccount(sandbox.namespace, 'reader');
  const rbac = (kind, body) =>
    sandbox.api.create(sandbox.placed(object('rbac.authorization.k8s.io/v1', kind, 'read', {}, body)));
  await rbac('Role', { rules: [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['get', 'list'] }] });
  await rbac('RoleBinding', { roleRef: { kind: 'Role', name: 'read' }, subjects: [{ kind: 'User', name: user }] });
  const kubeconfigPath = sandbox.writeKubeconfig({ user: { token } });
  const reader = await connect(await resolveContext({ env: { KUBECONFIG: kubeconfigPath } }), {
    ...context,
    concurrency: 8,
  });
  onTestFinished(() => reader.close());
  const apiVersions = (await reader.discovery()).resources.flatMap(({ apiVersion, kind }) => [
    apiVersion,
    `${apiVersion}/${kind}`,
  ]);
  context.cluster = { kubeconfigPath, reader, apiVersions, version: await reader.version() };
}

const LOOKUPS = `kept: {{ (lookup "v1" "Secret" .Release.Namespace "db").data.password | b64dec }}
listed: "{{ len (lookup "v1" "Secret" .Release.Namespace "").items }}"
absent: "{{ len (lookup "v1" "Secret" .Release.Namespace "none") }}{{ len (lookup "unknown.io/v1" "Thing" .Release.Namespace "a") }}"
{{- $apis := .Capabilities.APIVersions }}
apis: {{ $apis.Has "apps/v1/Deployment" }} {{ $apis.Has "planned.io/v1/Widget" }} {{ $apis.Has "policy/v1beta1" }}
version: {{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }}`;

describe.each(HELMS)('the cluster as a chart sees it under $helm', ({ toolset }) => {
  test('answers lookup for a first install with missing CRDs, as an identity that cannot write', async ({
    sandbox,
  }) => {
    const { namespace } = sandbox;
    const { path, context, secrets } = checkout(
      {
        ...under(
          'app',
          chartFiles('app', LOOKUPS, {
            'templates/custom.yaml': ['planned.io/v1\nkind: Widget', 'later.io/v1\nkind: Gadget']
              .map((type) => `apiVersion: ${type}\nmetadata: {name: custom}\n`)
              .join('---\n'),
            'templates/elsewhere.yaml':
              'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: elsewhere, namespace: not-yet}',
          }),
        ),
        ...under('nosy', chartFiles('nosy', 'a: {{ lookup "v1" "Secret" "kube-system" "a" | len | quote }}')),
        'helmfile.yaml': `releases: [{name: web, namespace: ${namespace}, chart: ./app}]`,
      },
      toolset,
      { plannedApiVersions: ['planned.io/v1', 'planned.io/v1/Widget'] },
    );
    await sandbox.api.create(sandbox.placed(secret('db', { password: 'hunter2' })));
    await sandbox.api.create(sandbox.placed(secret('other', { password: 'only-listed' })));
    await sandbox.api.create(sandbox.placed(configMap('web-app')));
    await connectAsReader(sandbox, context);
    const chart = (name) => ({
      chart: { path: path(name) },
      releaseName: 'web',
      namespace,
      values: {},
      valuesFiles: [],
      secretValuesFiles: [],
    });

    const expected = {
      kept: 'hunter2',
      listed: '2',
      absent: '00',
      apis: 'true true false',
      version: `${context.cluster.version} 34`,
    };
    const rendered = await renderHelm(chart('app'), context);
    expect(dataByName(rendered)['web-app']).toEqual(expected);
    expect(rendered.objects).toHaveLength(4);
    expect([...secrets]).toEqual(expect.arrayContaining(['hunter2', 'only-listed']));

    const helmfile = { vars: {}, extraValueFiles: [], hooks: true, includeCRDs: false, kubeVersion: '1.30.1' };
    const upgrade = await renderHelmfile(path('.'), helmfile, { ...context, isUpgrade: true });
    expect(dataByName(upgrade)['web-app']).toEqual({ ...expected, version: 'v1.30.1 30' });

    // Reading a refusal as "absent" would rotate the password that the chart meant to keep.
    const refused = renderHelm(chart('nosy'), context);
    await expect(refused).rejects.toThrow(/error calling lookup.*kube-system/s);
    await expect(refused).rejects.toThrow(
      'cannot get resource "secrets" in API group "" in the namespace "kube-system"',
    );
  });
});
