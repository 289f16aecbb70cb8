import { expect, test } from 'vitest';
import type { Loose } from '../../support/api.ts';
import {
  claim,
  configMap,
  daemonSet,
  deployment,
  job,
  namespace,
  object,
  secret,
  statefulSet,
} from '../../support/objects.ts';
import { create, keep, main, node, remove, runPreflight, type Scene, update, web } from './scene.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const fromSecret = (name = 'db', more = {}) => main({ envFrom: [{ secretRef: { name, ...more } }] });
const fromKey = (key: string, more = {}) =>
  main({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'db', key, ...more } } }] });
const mounting = (volume: object) => ({ volumes: [{ name: 'data', ...volume }] });
const needsDb = create(web(fromSecret()));
const db = secret('db', { password: 'x' });
const custom = (apiVersion: string, kind: string, name: string, spec = {}, meta = {}) =>
  object(apiVersion, kind, name, meta, { spec });
const certificate = (secretName: string, meta = {}) =>
  custom('cert-manager.io/v1', 'Certificate', 'db', { secretName }, meta);
const externalSecret = (name: string, spec = {}) => custom('external-secrets.io/v1', 'ExternalSecret', name, spec);
const priority = object('scheduling.k8s.io/v1', 'PriorityClass', 'high');
const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'fast');
const volume = (phase: string) => ({
  ...custom('v1', 'PersistentVolume', 'disk', { storageClassName: 'fast' }),
  status: { phase },
});
const store = (options: Loose = {}) =>
  statefulSet('store', { spec: { volumeClaimTemplates: [claim('data', {}, 'fast')] }, ...options });
const hook = { annotations: { 'helm.sh/hook': 'pre-upgrade' } };
const cronJob = (spec = {}) =>
  custom('batch/v1', 'CronJob', 'nightly', { jobTemplate: job('nightly', { podSpec: fromSecret() }), ...spec });
const account = object('v1', 'ServiceAccount', 'setup');
const granting = (verbs: string[]) =>
  [
    account,
    object(RBAC, 'Role', 'setup', {}, { rules: [{ apiGroups: [''], resources: ['secrets'], verbs }] }),
    object(
      RBAC,
      'RoleBinding',
      'setup',
      {},
      { roleRef: { kind: 'Role', name: 'setup' }, subjects: [{ kind: 'ServiceAccount', name: 'setup' }] },
    ),
  ].map(create);
const setup = (podSpec = {}) => create(job('setup', { podSpec: { serviceAccountName: 'setup', ...podSpec } }));
const NO_DB = 'Deployment shop/web: It needs Secret shop/db, which does not exist. Add the Secret';

test.for<[string, Scene, string]>([
  ['a missing Secret', { plan: [needsDb] }, NO_DB],
  ['a Secret of another namespace', { plan: [needsDb], live: [secret('db', {}, { namespace: 'other' })] }, NO_DB],
  ['a missing Secret in a new namespace', { plan: [create(namespace('shop')), needsDb] }, NO_DB],
  [
    'a missing Secret when scaling up',
    { plan: [update(web(fromSecret(), { replicas: 0 }), web(fromSecret()))] },
    NO_DB,
  ],
  ['a mounted ConfigMap', { plan: [create(web(mounting({ configMap: { name: 'c' } })))] }, 'needs ConfigMap shop/c'],
  [
    'a claim',
    { plan: [create(web(mounting({ persistentVolumeClaim: { claimName: 'c' } })))] },
    'needs PersistentVolumeClaim shop/c',
  ],
  ['an account', { plan: [create(web({ serviceAccountName: 'a' }))] }, 'needs ServiceAccount shop/a'],
  ['a PriorityClass', { plan: [create(web({ priorityClassName: 'high' }))] }, 'needs PriorityClass high'],
  [
    "a claim's class",
    { plan: [create(claim('c', {}, 'fast'))] },
    'PersistentVolumeClaim shop/c: It needs StorageClass fast',
  ],
  [
    'a class whose only volume is bound',
    { plan: [create(store())], live: [volume('Bound')] },
    'needs StorageClass fast',
  ],
  ["a CronJob's Secret", { plan: [create(cronJob())] }, 'CronJob shop/nightly: It needs Secret shop/db'],
  ["a live Secret's key", { plan: [create(web(fromKey('user')))], live: [db] }, 'needs key user of Secret shop/db'],
  ["a planned Secret's key", { plan: [create(web(fromKey('user'))), create(db)] }, 'needs key user of Secret shop/db'],
  [
    "a volume's item",
    {
      plan: [
        create(web(mounting({ configMap: { name: 'c', items: [{ key: 'k', path: 'k' }] } }))),
        keep(configMap('c')),
      ],
    },
    'needs key k of ConfigMap shop/c',
  ],
  [
    'a deleted Secret',
    { plan: [keep(web(fromSecret())), remove(db)] },
    'uses Secret shop/db, which this plan deletes. Keep',
  ],
  ['a deleted Secret that others use', { plan: [remove(db)], live: [web(fromSecret())] }, 'which this plan deletes'],
  [
    'a deleted PriorityClass',
    { plan: [remove(priority)], live: [web({ priorityClassName: 'high' })] },
    'uses PriorityClass high',
  ],
  ['a deleted StorageClass', { plan: [remove(storageClass), keep(store())] }, 'uses StorageClass fast'],
  [
    'a removed key',
    { plan: [keep(web(fromKey('password'))), update(db, secret('db', {}))] },
    'key password of Secret shop/db, which this plan removes',
  ],
  ['a Secret of a later manifest', { plan: [needsDb], later: [create(db)] }, 'creates only after waiting for it. Move'],
  [
    "a hook's Secret of the main stage",
    { plan: [create(job('migrate', { ...hook, podSpec: fromSecret() })), create(db)] },
    'Make the Secret a hook',
  ],
  ['a Certificate for another Secret', { plan: [needsDb, create(certificate('tls'))] }, NO_DB],
  ['a Certificate in another namespace', { plan: [needsDb, create(certificate('db', { namespace: 'other' }))] }, NO_DB],
  [
    'an ExternalSecret with another target',
    { plan: [needsDb, create(externalSecret('db', { target: { name: 'x' } }))] },
    NO_DB,
  ],
  [
    'a monitor of the same name',
    { plan: [needsDb, create(custom('monitoring.coreos.com/v1', 'ServiceMonitor', 'db'))] },
    NO_DB,
  ],
  ["an unrelated operator's object", { plan: [needsDb, create(custom('example.com/v1', 'Queue', 'mail'))] }, NO_DB],
  ['a Job that may only read Secrets', { plan: [needsDb, ...granting(['get']), setup()] }, NO_DB],
  [
    'a workload that could only make its own Secret',
    { plan: [create(web({ ...fromSecret(), serviceAccountName: 'setup' })), ...granting(['create'])] },
    NO_DB,
  ],
])('warns of %s', async ([, scene, message]) => {
  expect((await runPreflight(scene)).messages).toEqual([expect.stringContaining(message)]);
});

test.for<[string, Scene]>([
  ['a live Secret', { plan: [create(web(fromKey('password')))], live: [db] }],
  ['a Secret of the same manifest', { plan: [needsDb, create(db)] }],
  ['a Secret of an earlier manifest', { plan: [create(db)], later: [needsDb] }],
  ["a CronJob's Secret of a later manifest", { plan: [create(cronJob())], later: [create(db)] }],
  ['a key in stringData', { plan: [create(web(fromKey('user'))), create({ ...db, stringData: { user: 'u' } })] }],
  ['an optional Secret', { plan: [create(web(fromSecret('db', { optional: true })))] }],
  ['an optional key', { plan: [create(web(fromKey('user', { optional: true })))], live: [db] }],
  ['a pull secret', { plan: [create(web({ imagePullSecrets: [{ name: 'registry' }] }))] }],
  [
    "a new namespace's own objects",
    { plan: [create(namespace('shop')), create(web(mounting({ configMap: { name: 'kube-root-ca.crt' } })))] },
  ],
  ['zero replicas', { plan: [create(web(fromSecret(), { replicas: 0 }))] }],
  ['a paused Deployment', { plan: [create(web(fromSecret(), { spec: { paused: true } }))] }],
  ['a suspended CronJob', { plan: [create(cronJob({ suspend: true }))] }],
  ['a change that starts no pod', { plan: [update(web(fromSecret(), { replicas: 3 }), web(fromSecret()))] }],
  [
    'a DaemonSet for no node',
    { plan: [create(daemonSet('d', { podSpec: { ...fromSecret(), nodeSelector: { a: 'b' } } }))], live: [node('n')] },
  ],
  [
    'a renamed Secret',
    { plan: [update(web(fromSecret()), web(fromSecret('new'))), create(secret('new', {})), remove(db)] },
  ],
  [
    'a Secret that is pruned after its Job',
    { plan: [create(job('last', { ...hook, podSpec: fromSecret() })), remove(db)] },
  ],
  ['a Secret that goes with its user', { plan: [remove(web(fromSecret())), remove(db)] }],
  [
    'a Secret that goes with its namespace',
    { plan: [remove(namespace('shop')), remove(db)], live: [web(fromSecret())] },
  ],
  ['a deleted Secret of a workload at zero', { plan: [keep(web(fromSecret(), { replicas: 0 })), remove(db)] }],
  [
    'a Secret that an ExternalSecret takes over',
    { plan: [keep(web(fromSecret())), remove(db), create(externalSecret('db'))] },
  ],
  ['a removed key that nobody names', { plan: [keep(web(fromSecret())), update(db, secret('db', {}))] }],
  ["a Certificate's Secret", { plan: [needsDb, create(certificate('db'))] }],
  ["a live Certificate's Secret", { plan: [needsDb], live: [certificate('db')] }],
  ["an ExternalSecret's target", { plan: [needsDb, create(externalSecret('x', { target: { name: 'db' } }))] }],
  [
    "an ExternalSecret's new key",
    { plan: [create(web(fromKey('user'))), update(externalSecret('db'), externalSecret('db'))], live: [db] },
  ],
  ["a SealedSecret's Secret", { plan: [needsDb, create(custom('bitnami.com/v1alpha1', 'SealedSecret', 'db'))] }],
  [
    "an annotated Ingress's certificate",
    {
      plan: [
        needsDb,
        create(
          custom(
            'networking.k8s.io/v1',
            'Ingress',
            'i',
            { tls: [{ secretName: 'db' }] },
            { annotations: { 'cert-manager.io/issuer': 'ca' } },
          ),
        ),
      ],
    },
  ],
  [
    "a Secret named after an operator's object",
    { plan: [create(web(fromSecret('pg-app'))), create(custom('postgresql.cnpg.io/v1', 'Cluster', 'pg'))] },
  ],
  [
    "a Secret that an operator's object names",
    {
      plan: [needsDb, create(custom('example.com/v1', 'Bucket', 'b', { writeConnectionSecretToRef: { name: 'db' } }))],
    },
  ],
  ['a Job that may create Secrets', { plan: [needsDb, ...granting(['get', 'create']), setup()] }],
  [
    'a Job that names the Secret',
    { plan: [needsDb, setup(main({ args: ['create', '--secret-name=db'] }))], live: [account] },
  ],
  [
    "an init container's Secret",
    {
      plan: [
        create(web({ ...fromSecret(), serviceAccountName: 'setup', initContainers: [{ name: 'init' }] })),
        ...granting(['create']),
      ],
    },
  ],
  [
    "an operator's Secret beside it",
    {
      plan: [needsDb, create(deployment('operator', { podSpec: { serviceAccountName: 'setup' } })), ...granting(['*'])],
    },
  ],
  ['an empty Secret for a controller to fill', { plan: [create(web(fromKey('ca.crt'))), create(secret('db', {}))] }],
  [
    'an external dependency',
    { plan: [create(web(fromSecret(), { annotations: { 'db.external-dependency.werf.io/resource': 'secret/db' } }))] },
  ],
  ['a class of a free volume', { plan: [create(claim('c', {}, 'fast'))], live: [volume('Available')] }],
  ['a new class', { plan: [create(store()), create(storageClass)] }],
  ['the lost class of claims that exist', { plan: [update(store(), store({ image: 'app:2' }))] }],
  [
    "a StatefulSet's claim",
    {
      plan: [create(store()), create(web(mounting({ persistentVolumeClaim: { claimName: 'data-store-0' } })))],
      live: [storageClass],
    },
  ],
])('is silent on %s', async ([, scene]) => {
  expect((await runPreflight(scene)).messages).toEqual([]);
});
