import { gunzipSync } from 'node:zlib';
import type { Loose } from '../../support/api.ts';
import { object } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { SYNC } from '../engine/plans.ts';

export const APPLY = ['apply', ...SYNC];
export const PLAN = ['plan', ...SYNC];

export function liveLease(sandbox: Sandbox): Promise<Loose> {
  return sandbox.api.get(
    object('coordination.k8s.io/v1', 'Lease', 'tazuna-lock', { namespace: sandbox.stateNamespace }),
  );
}

export function stateSecrets({ api, stateNamespace: namespace }: Sandbox, role: string): Promise<Loose[]> {
  return api.list(
    { apiVersion: 'v1', kind: 'Secret', namespace },
    { labelSelector: `tazuna.pepabo.com/state=${role}` },
  );
}

/** The stored record of each manifest, read as docs/state.md describes. */
export async function storedRecords(sandbox: Sandbox): Promise<Loose[]> {
  const heads = await stateSecrets(sandbox, 'manifest');
  return heads.map(({ data }) => JSON.parse(gunzipSync(Buffer.from(data.record, 'base64')).toString()));
}
