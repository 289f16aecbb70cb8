import { expect, it } from 'vitest';
import { oldControllers } from '../../src/engine/checks/old-controllers.ts';
import { KubeError } from '../../src/kube/kube-error.ts';
import type { Loose } from '../support/api.ts';

const labels = { 'helm.toolkit.fluxcd.io/name': 'shop', 'helm.toolkit.fluxcd.io/namespace': 'flux' };
const managedFields = [{ manager: 'helm-controller', time: new Date().toISOString() }];
const objects = ['a', 'b'].map((name) => ({
  live: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, labels, managedFields } },
}));

it.each<[string, () => Promise<unknown>, RegExp?]>([
  ['runs', async () => ({ spec: {} }), /HelmRelease flux\/shop still manages: ConfigMap a.*ConfigMap b/],
  ['is suspended', async () => ({ spec: { suspend: true } })],
  ['was deleted', async () => undefined],
  ['may not be read', () => Promise.reject(new KubeError('forbidden', 'no')), /in the last 24 hours/],
])('reads the HelmRelease once, at the served version, when it %s', async (_name, answer, expected) => {
  const apiVersion = 'helm.toolkit.fluxcd.io/v2beta1';
  const asked: unknown[] = [];
  const get = (ref: unknown) => asked.push(ref) && answer();
  const session: Loose = { discovery: { findAnyVersion: () => ({ apiVersion }) }, cluster: { get } };

  const { notes } = await oldControllers({ manifests: [{ objects }] } as Loose, session, {});

  expect(asked).toEqual([{ apiVersion, kind: 'HelmRelease', namespace: 'flux', name: 'shop' }]);
  expect(notes.map(({ message }) => message)).toEqual(expected ? [expect.stringMatching(expected)] : []);
});
