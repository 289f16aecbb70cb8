// The small projects that faults are injected into. A source maps each manifest or release to its objects.
import type { Loose } from '../../support/api.ts';
import { configMap, deployment, job, pod, secret, service } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

export type Source = Record<string, Loose[]>;

/** Its length is a multiple of three, so that its base64 begins the base64 of each value that it begins. */
export const CANARY = 'canary-8f3b1c9d27e64a';
/** The names of an object that is annotated to be kept, and of one that no project deploys. */
export const SURVIVORS = ['kept', 'foreign'];

export const map = (name: string, version: string, annotations?: Record<string, string>) =>
  configMap(name, { version }, annotations && { annotations });
export const key = (version: string) => secret('key', { password: `${CANARY}-${version}` });
export const api = (image: string) => deployment('api', { image, replicas: 1, delayMs: 200 });
const kept = map('kept', 'old', { 'helm.sh/resource-policy': 'keep' });
const RECREATED = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
const frozen = (version: string) => ({ ...map('frozen', version, RECREATED), immutable: true });

// From `old` to `new`, objects are created, updated, recreated, moved, kept and pruned, and manifests come and go.
export const MIXED = {
  old: {
    app: [map('settings', 'old'), map('mover', 'old'), map('obsolete', 'old'), frozen('old'), api('app:1')],
    chart: [map('values', 'old'), map('unwanted', 'old'), map('steady', 'same'), kept],
    legacy: [map('legacy', 'old')],
  },
  new: {
    app: [map('settings', 'new'), key('new'), frozen('new'), api('app:2')],
    chart: [map('values', 'new'), map('steady', 'same'), service('web'), job('seed')],
    extra: [map('mover', 'new'), map('extra', 'new')],
  },
  bare: { app: [map('settings', 'bare')], chart: [map('values', 'bare')] },
} satisfies Record<string, Source>;

const on = (events: string, policy = 'before-creation,hook-succeeded') => ({
  'helm.sh/hook': events,
  'helm.sh/hook-delete-policy': policy.replace('before-creation', 'before-hook-creation'),
});

/** `notice` stays after it has run. The other hooks are deleted. */
function hooks(version: string): Loose[] {
  return [
    pod('migrate', { annotations: on('pre-upgrade,pre-rollback'), podSpec: { restartPolicy: 'Never' } }),
    map('notice', version, on('post-install,post-upgrade,post-rollback', 'before-creation')),
    map('verify', version, on('post-upgrade,post-rollback', 'hook-succeeded')),
    map('backup', version, on('pre-delete')),
    map('farewell', version, on('post-delete')),
  ];
}

export const HOOKED = {
  old: { chart: [map('values', 'old'), map('unwanted', 'old'), key('old'), kept, ...hooks('old')] },
  new: { chart: [map('values', 'new'), map('added', 'new'), key('new'), kept, ...hooks('new')] },
} satisfies Record<string, Source>;

// One release is upgraded, one installed and one uninstalled.
export const RELEASES = {
  old: {
    db: [map('db', 'old'), key('old')],
    cache: [map('cache', 'old'), kept, map('backup', 'old', on('pre-delete'))],
  },
  new: {
    db: [map('db', 'new'), key('new'), map('migrate', 'new', on('pre-upgrade'))],
    web: [map('web', 'new'), map('welcome', 'new', on('post-install'))],
  },
} satisfies Record<string, Source>;

/** The objects that are there once the source is deployed. */
export function lasting(source: Source): Loose[] {
  const deletesItself = ({ metadata }: Loose) => /succeeded/.test(metadata.annotations?.['helm.sh/hook-delete-policy']);
  return Object.values(source)
    .flat()
    .filter((object) => !deletesItself(object));
}

/** The manifest named `chart` is a Helm chart. The others are plain YAML, which starts no renderer. */
export function writeManifests(sandbox: Sandbox, source: Source, spec: object = {}): void {
  const manifests = Object.entries(source).map(([name, objects]) => {
    if (name === 'chart') return sandbox.chart(name, objects);
    sandbox.write({ [`${name}.yaml`]: objects });
    return { name, type: 'yaml', path: `${name}.yaml`, yaml: { defaultNamespace: sandbox.namespace } };
  });
  sandbox.project({ manifests, ...spec });
}

export function writeHelmfile(sandbox: Sandbox, source: Source): void {
  const releases = Object.entries(source).map(([name, objects]) => {
    sandbox.chart(name, objects);
    return { name, namespace: sandbox.namespace, chart: `./${name}`, needs: name === 'db' ? [] : ['db'] };
  });
  sandbox.write({ 'helmfile.yaml': { releases } });
  sandbox.project({ manifests: [{ name: 'apps', type: 'helmfile', path: 'helmfile.yaml' }] });
}
