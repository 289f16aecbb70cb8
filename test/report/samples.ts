// Documents of a small shop, with diffs that the real differ made.

import type { ErrorReport } from '../../src/base/errors.ts';
import type { JsonMap } from '../../src/base/json.ts';
import type {
  ChangeAction,
  ChangeDocument,
  CheckDocument,
  DriftDocument,
  ManifestDocument,
  PlanDocument,
  ResultDocument,
  StatusDocument,
} from '../../src/contract/documents.ts';
import { type KubeObject, refOf } from '../../src/objects/object.ts';
import { describeChange } from '../../src/plan/review/diff/object-diff.ts';
import { Redactor } from '../../src/secrets/redaction/redactor.ts';

export function object(apiVersion: string, kind: string, name: string, fields: JsonMap = {}): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace: 'shop' }, ...fields };
}

export function deployment(container: JsonMap, spec: JsonMap = {}, pod: JsonMap = {}) {
  const template = { spec: { containers: [{ name: 'api', ...container }], ...pod } };
  return object('apps/v1', 'Deployment', 'api', { spec: { ...spec, template } });
}

export function change(action: ChangeAction, subject: KubeObject, more: Partial<ChangeDocument> = {}): ChangeDocument {
  return { ...refOf(subject), action, diff: '', highlights: [], notes: [], facts: [], fingerprint: '', ...more };
}

export function compared(before: KubeObject | undefined, after: KubeObject | undefined) {
  return describeChange({ before, after, sensitive: false, sensitivePaths: [], hiddenPaths: [] }, new Redactor());
}

export function manifest(name: string, changes: ChangeDocument[], more: Partial<ManifestDocument> = {}) {
  const status = changes.length > 0 ? 'deploy' : 'unchanged';
  const rest = { unchanged: 3, held: [], notes: [], fingerprint: '' };
  return { name, type: 'kustomize', status, deployType: 'upgrade', changes, ...rest, ...more } as ManifestDocument;
}

const target = { id: 'target', environment: 'production', context: 'prod-tokyo', stateNamespace: 'tazuna' };

export function planOf(manifests: ManifestDocument[], more: Partial<PlanDocument> = {}): PlanDocument {
  const summary = { create: 0, update: 0, recreate: 0, delete: 0, unchanged: 3 * manifests.length };
  for (const { action } of manifests.flatMap(({ changes }) => changes)) summary[action]++;
  return {
    formatVersion: 1,
    kind: 'plan',
    target,
    digest: '5f2b8c1e9a7d4036b1c8e2f7a9d04c63',
    hasChanges: manifests.some(({ status }) => status === 'deploy'),
    summary,
    deployedCommits: [],
    unfinishedCommits: [],
    manifests,
    notes: [],
    order: { nodes: [], edges: [] },
    ...more,
  };
}

const api = (tag: string, replicas: number) => deployment({ image: `registry.example/api:${tag}` }, { replicas });
const settings = (hash: string, timeout: number) =>
  object('v1', 'ConfigMap', `settings-${hash}`, {
    data: {
      'app.ini': `[server]\nport = 8080\nworkers = 4\nbacklog = 64\ntimeout = ${timeout}\n[log]\nlevel = info\n`,
    },
  });
const database = (password: string) => object('v1', 'Secret', 'database', { data: { user: 'YXBw', password } });
const migrate = (tag: string) =>
  object('batch/v1', 'Job', 'migrate', { spec: { template: { spec: { containers: [{ image: `migrate:${tag}` }] } } } });
const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', { spec: { rules: [{ host: 'shop.example.com' }] } });
const uploads = object('v1', 'PersistentVolumeClaim', 'uploads', { spec: { accessModes: ['ReadWriteOnce'] } });
const [oldSettings, newSettings] = [settings('7g2k9', 30), settings('m4t8h', 60)];

export const plan = planOf(
  [
    manifest('app', [
      change('update', api('1.5.0', 3), {
        ...compared(api('1.4.1', 2), api('1.5.0', 3)),
        notes: [
          { severity: 'warning', topic: 'reverts-edit', message: 'Reverts an edit of spec.replicas by kubectl-scale.' },
        ],
      }),
      change('update', database(''), compared(database('b2xk'), database('bmV3'))),
      change('create', newSettings, { ...compared(oldSettings, newSettings), renamedFrom: 'settings-7g2k9' }),
      change('delete', oldSettings, { renamedTo: 'settings-m4t8h' }),
      change('recreate', migrate('2'), compared(migrate('1'), migrate('2'))),
      change('create', ingress, {
        ...compared(undefined, ingress),
        notes: [{ severity: 'info', topic: 'not-checked', message: 'Not checked by the server.' }],
      }),
    ]),
    manifest(
      'storage',
      [
        change('delete', uploads, {
          ...compared(uploads, undefined),
          destructive: 'Deletes PersistentVolumeClaim shop/uploads and its data.',
        }),
      ],
      {
        origin: `registry.example/storage@sha256:${'4e'.repeat(32)}`,
        previousOrigin: `registry.example/storage@sha256:${'b7'.repeat(32)}`,
      },
    ),
    manifest('wiki', [], {
      held: [
        {
          object: refOf(object('apps/v1', 'Deployment', 'wiki')),
          row: 'env',
          verb: 'update',
          item: 'LOG_LEVEL',
          reason: 'Upgrades add environment variables and never change them.',
          accept: 'accept: [{ row: env, object: Deployment/wiki, item: LOG_LEVEL }]',
        },
      ],
    }),
    manifest('monitoring', []),
  ],
  {
    notes: [{ severity: 'info', topic: 'not-pruned', message: 'State of the unlisted manifest legacy is kept.' }],
    order: {
      nodes: [
        { id: 'a', manifest: 'app', label: 'recreate Job shop/migrate' },
        { id: 'b', manifest: 'app', label: 'update Deployment shop/api' },
        { id: 'c', manifest: 'storage', label: 'delete PersistentVolumeClaim shop/uploads' },
      ],
      edges: [
        { from: 'a', to: 'b' },
        { from: 'b', to: 'c' },
      ],
    },
  },
);

export const succeeded: ResultDocument = {
  formatVersion: 1,
  kind: 'result',
  command: 'apply',
  outcome: 'succeeded',
  plan,
  steps: [
    { manifest: 'app', action: 'recreate', object: refOf(migrate('2')), outcome: 'done' },
    { manifest: 'app', action: 'wait', object: refOf(migrate('2')), outcome: 'done' },
    { manifest: 'app', action: 'update', object: refOf(api('', 0)), outcome: 'done' },
  ],
  unreviewed: [],
  rollbacks: [],
  durationMs: 83_000,
};

export const failed: ResultDocument = {
  ...succeeded,
  outcome: 'failed',
  steps: [
    ...succeeded.steps,
    { manifest: 'app', action: 'wait', object: refOf(ingress), outcome: 'ignored', error: 'has no address' },
    {
      manifest: 'app',
      action: 'wait',
      object: refOf(api('', 0)),
      outcome: 'failed',
      error: 'its pods keep failing',
      diagnosis: {
        pod: 'api-6d5f-x2k',
        container: 'api',
        reason: 'CrashLoopBackOff',
        events: ['Back-off restarting failed container'],
        logs: ['listening on :8080', '\x1b[31mpanic: no table orders\x1b[0m'],
      },
    },
    { manifest: 'storage', action: 'delete', object: refOf(uploads), outcome: 'not-attempted' },
  ],
  rollbacks: [{ manifest: 'app', toRevision: 6 }],
  error: { code: 'apply', message: 'Deployment shop/api did not become ready.' },
};

export const refused: ResultDocument = {
  ...succeeded,
  outcome: 'refused',
  steps: [],
  unreviewed: [{ ...refOf(api('', 0)), manifest: 'app', action: 'update', reasons: ['sets spec.replicas'] }],
  error: { code: 'not-reviewed', message: '1 change was not reviewed.', remedy: 'Run `tazuna plan` again.' },
};

export const check: CheckDocument = {
  formatVersion: 1,
  kind: 'check',
  ok: false,
  problems: [
    { severity: 'warning', message: 'unknown key "tag"', remedy: 'Did you mean "tags"?', file: 'tazuna.yaml', line: 4 },
    { severity: 'error', message: 'a cycle:\napp -> db -> app', file: 'tazuna.yaml', line: 9, column: 7 },
  ],
  manifests: [],
  tools: [],
};

export const error: ErrorReport = {
  code: 'render',
  message: 'kustomize failed for app:\nError: accumulating resources\n  missing.yaml: no such file',
  remedy: 'Run `kustomize build app` to see it again.',
  problems: [...check.problems, { severity: 'error', message: 'Service shop/api has no port.' }],
};

export const status: StatusDocument = {
  formatVersion: 1,
  kind: 'status',
  target,
  manifests: [
    {
      name: 'app',
      revision: 7,
      objects: [
        { ...refOf(api('', 0)), status: 'NotReady', detail: '1 of 3 replicas are ready' },
        { ...refOf(uploads), status: 'Ready' },
      ],
    },
    { name: 'wiki', objects: [] },
  ],
};

export const drift: DriftDocument = {
  formatVersion: 1,
  kind: 'drift',
  target,
  hasDrift: true,
  manifests: [
    {
      name: 'app',
      revision: 7,
      objects: [
        {
          ...refOf(api('', 0)),
          drift: 'modified',
          diff: compared(api('1', 2), api('1', 9)).diff,
          managers: ['kubectl'],
        },
        { ...refOf(uploads), drift: 'missing', diff: '', managers: [] },
      ],
      notes: [],
    },
    { name: 'wiki', objects: [], notes: [] },
  ],
};
