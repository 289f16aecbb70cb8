import type { Log } from '../../../src/base/log.ts';
import type { Cluster } from '../../../src/kube/cluster.ts';
import { connect } from '../../../src/kube/connect.ts';
import { resolveContext } from '../../../src/kube/kubeconfig/context.ts';
import type { Loose } from '../../support/api.ts';
import { test as base } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import type { Sandbox } from '../../support/sandbox.ts';

interface OpenOptions {
  env?: NodeJS.ProcessEnv;
  concurrency?: number;
  signal?: AbortSignal;
}

interface Client {
  /** Connects in this process, by default as the sandbox's user. */
  open(kubeconfig?: string, options?: OpenOptions): Promise<Cluster>;
  log: Log;
  infos: string[];
  warnings: string[];
  secrets: Set<string>;
}

export const AS_TEST = { manager: 'test' };

export const test = base.extend<{ client: Client }>({
  client: async ({ sandbox }, use) => {
    const opened: Cluster[] = [];
    const infos: string[] = [];
    const warnings: string[] = [];
    const secrets = new Set<string>();
    const log: Log = {
      debugEnabled: false,
      debug() {},
      waiting() {},
      info: (line) => void infos.push(line),
      warn: (line) => void warnings.push(line),
    };
    const open: Client['open'] = async (kubeconfig, { env, concurrency = 8, signal = never() } = {}) => {
      const context = await resolveContext({ kubeconfig, env: { ...sandbox.env, ...env } });
      const cluster = await connect(context, { concurrency, signal, log, secrets });
      opened.push(cluster);
      return cluster;
    };
    await use({ open, log, infos, warnings, secrets });
    for (const cluster of opened) cluster.close();
  },
});

export function never(): AbortSignal {
  return new AbortController().signal;
}

export function failureOf(work: Promise<unknown>): Promise<Loose> {
  return work.then(
    () => Promise.reject(new Error('It was expected to fail.')),
    (thrown) => thrown,
  );
}

/** A kubeconfig for a new identity that may do only this, and only in the sandbox's namespace. */
export async function limitedKubeconfig(sandbox: Sandbox, group: string, resource: string, verbs: string[]) {
  const { user, token } = await sandbox.api.serviceAccount(sandbox.namespace, 'limited');
  const head = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'limited' } };
  const rules = [{ apiGroups: [group], resources: [resource], verbs }];
  const binding = { roleRef: { kind: 'Role', name: 'limited' }, subjects: [{ kind: 'User', name: user }] };
  await sandbox.api.apply(sandbox.placed({ ...head, kind: 'Role', rules }));
  await sandbox.api.apply(sandbox.placed({ ...head, kind: 'RoleBinding', ...binding }));
  const spec = { user, resourceAttributes: { namespace: sandbox.namespace, group, resource, verb: verbs[0] } };
  const review = () => sandbox.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  await eventually('the role to take effect', async () => (await review()).status.allowed);
  return sandbox.writeKubeconfig({ user: { token } });
}
