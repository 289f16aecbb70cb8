// A cluster of the test's own whose UID is always the same, so that fingerprints can be compared with stored ones.
import type { Loose } from '../../support/api.ts';
import { eventually } from '../../support/eventually.ts';
import { namespace } from '../../support/objects.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { startCluster, type Testbed } from '../../support/testbed.ts';

const CLUSTER_UID = '00000000-0000-4000-8000-000000000001';

/** Writes an object straight into etcd, as restoring a backup would. The API server would give it a new UID. */
export async function restore({ api, testbed }: Sandbox, object: Loose): Promise<void> {
  const { resourceVersion: _, ...metadata } = object.metadata;
  const plural = (await api.collectionPath(object)).split('/').at(-1);
  const key = ['/registry', plural, metadata.namespace, metadata.name].filter(Boolean).join('/');
  const value = Buffer.from(JSON.stringify({ ...object, metadata })).toString('base64');
  const body = JSON.stringify({ key: btoa(key), value });
  const response = await fetch(`${testbed.etcdUrl}/v3/kv/put`, { method: 'POST', body });
  if (!response.ok) throw new Error(`etcd refused ${key}: ${await response.text()}`);
  await eventually(`${key} to be served`, async () => (await api.get(object))?.metadata.uid === metadata.uid);
}

export async function withPinnedCluster(
  action: Pick<Testbed, 'actionFolder' | 'nodeEnv'>,
  work: (sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const cluster = await startCluster();
  const sandbox = await Sandbox.create({ ...action, ...cluster.info });
  try {
    const system = await sandbox.api.get(namespace('kube-system'));
    await restore(sandbox, { ...system, metadata: { ...system.metadata, uid: CLUSTER_UID } });
    await work(sandbox);
  } finally {
    await sandbox.dispose();
    await cluster.stop();
  }
}
