import { gunzipSync } from 'node:zlib';
import type { Loose } from '../../support/api.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { NAMESPACE, STATE_NAMESPACE } from './sample-project.ts';

const ROLE = 'tazuna.pepabo.com/state';
const unpack = (base64: string): Loose => JSON.parse(gunzipSync(Buffer.from(base64, 'base64')).toString());

/** Everything that the engine stored for the sample project, decoded. Each manifest has its last revision's content. */
export async function storedState({ api }: Sandbox): Promise<Loose> {
  const list = (kind: string, namespace: string, labelSelector = '') =>
    api.list({ apiVersion: 'v1', kind, namespace }, { labelSelector });
  const secrets = await list('Secret', STATE_NAMESPACE, ROLE);
  const contentOf = (id: string) => unpack(secrets.find(({ metadata }) => metadata.name.includes(id)).data.chunk);
  const heads = secrets
    .filter(({ metadata }) => metadata.labels[ROLE] !== 'chunk')
    .map(({ metadata, data }) => {
      const record = unpack(data.record);
      return { name: metadata.name, record, content: record.revisions && contentOf(record.revisions.at(-1).content) };
    });
  const goTazuna = (await list('ConfigMap', STATE_NAMESPACE))
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt')
    .map(({ metadata, data }) => ({ name: metadata.name, data }));
  const helm = (await list('Secret', NAMESPACE, 'owner=helm')).map(({ data }) => unpack(atob(data.release)));
  return { heads, chunks: secrets.length - heads.length, goTazuna, helm };
}
