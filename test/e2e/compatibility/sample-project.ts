// Two versions of a project that has every manifest type, hooks, secrets and an upgrade policy.
import { stringify } from 'yaml';
import type { Files } from '../../support/github/repository.ts';
import { claim, configMap, deployment, job, namespace, object, secret } from '../../support/objects.ts';

export const NAMESPACE = 'shop';
export const STATE_NAMESPACE = 'shop-state';
export const SECRET_KEY = '000102030405060708090a0b0c0d0e0f';

type Version = 1 | 2;

const stream = (...objects: unknown[]) => objects.map((one) => stringify(one, { compat: 'yaml-1.1' })).join('---\n');
const hook = (events: string, more = {}) => ({ annotations: { 'helm.sh/hook': events, ...more } });

function kustomization(folder: string, objects: unknown[], more = {}): Files {
  return {
    [`${folder}kustomization.yaml`]: stream({ namespace: NAMESPACE, resources: ['objects.yaml'], ...more }),
    [`${folder}objects.yaml`]: stream(...objects),
  };
}

function chart(folder: string, name: string, version: Version, objects: unknown[]): Files {
  return {
    [`${folder}/Chart.yaml`]: stream({ apiVersion: 'v2', name, version: `${version}.0.0` }),
    [`${folder}/templates/objects.yaml`]: stream(...objects),
  };
}

function projectFile(version: Version, registry: string | undefined): string {
  const oras = { reference: `${registry}/policies:${version}`, plainHTTP: true, delegate: { type: 'kustomize' } };
  const helm = { namespace: NAMESPACE, secretValuesFiles: ['secret-values.yaml'] };
  const manifests = [
    { name: 'base', type: 'kustomize', path: 'base' },
    ...(registry ? [{ name: 'policies', type: 'oras', oras }] : []),
    { name: 'credentials', type: 'genesissecret', path: 'credentials.yaml' },
    { name: 'cache', type: 'helmfile', path: 'cache' },
    { name: 'web', type: 'helm', path: 'web', helm },
    { name: 'vendor', type: 'kustomize', path: 'vendor', upgradePolicy: {} },
    ...(version === 1 ? [{ name: 'legacy', type: 'kustomize', path: 'legacy' }] : []),
  ];
  const providers = [{ name: 'keys', type: 'envfile', envfile: { path: 'keys.env' } }];
  const spec = { stateNamespace: STATE_NAMESPACE, providers, manifests };
  return stream({ apiVersion: 'tazuna.pepabo.com/v1', kind: 'Tazuna', metadata: { name: 'shop' }, spec });
}

function vendorApplication(version: Version): unknown {
  const env = [
    { name: 'LEVEL', value: version === 1 ? 'info' : 'warn' },
    { name: 'THEME', value: `theme-${version}` },
  ];
  return deployment('forum', { podSpec: { containers: [{ name: 'main', image: `forum:${version}`, env }] } });
}

/** What the manifest `policies` pulls. */
export function artifactFiles(version: Version): Files {
  return kustomization('', [configMap('policies', { edition: String(version) })]);
}

/** Without a `registry`, the project has no oras manifest. The caller adds the encrypted `secret-values.yaml`. */
export function sampleFiles(version: Version, registry?: string): Files {
  const worker = deployment('worker', { podSpec: { volumes: [{ name: 'flags', configMap: { name: 'flags' } }] } });
  const base = [namespace(NAMESPACE), claim('uploads'), worker, configMap(version === 1 ? 'dropped' : 'added')];
  const outputs = [{ kubernetesSecret: { namespace: NAMESPACE, name: 'payments' } }];
  const genesis = { provider: 'keys', secrets: [{ items: { API_KEY: { mapTo: 'API_KEY' } } }], outputs };
  return {
    'tazuna.yaml': projectFile(version, registry),
    ...kustomization('base/', base, { configMapGenerator: [{ name: 'flags', literals: [`edition=${version}`] }] }),
    'keys.env': `API_KEY=sample-api-key-${version}\n`,
    'credentials.yaml': stream({ apiVersion: 'tazuna.pepabo.com/v1', kind: 'GenesisSecret', spec: genesis }),
    'cache/helmfile.yaml': stream({ releases: [{ name: 'cache', namespace: NAMESPACE, chart: './chart' }] }),
    ...chart('cache/chart', 'cache', version, [configMap('cache', { megabytes: String(64 * version) })]),
    ...chart('web', 'web', version, [
      deployment('web', { image: `web:${version}`, replicas: version }),
      object('v1', 'Secret', 'web', {}, { stringData: { password: '{{ .Values.password }}' } }),
      job('migrate', hook('pre-install,pre-upgrade', { 'helm.sh/hook-delete-policy': 'hook-succeeded' })),
      configMap('on-rollback', undefined, hook('post-rollback')),
      configMap('on-delete', undefined, hook('pre-delete')),
      ...(version === 2 ? [secret('session', { key: 'sample-session-key' })] : []),
    ]),
    ...kustomization('vendor/', [vendorApplication(version)]),
    ...kustomization('legacy/', [configMap('legacy')]),
  };
}
