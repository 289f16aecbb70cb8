import { expect, it } from 'vitest';
import { KubeError } from '../../src/kube/kube-error.ts';
import { unrenewedError } from '../../src/state/lock.ts';

const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace: 'tazuna', name: 'tazuna-lock' };

it.each([
  ['got no answer', { count: 7 }, /^Lost contact with the cluster/],
  ['could not connect', { count: 7, error: new KubeError('unreachable', 'Refused.') }, /^Lost contact.* Refused\.$/],
  ['were forbidden', { count: 7, error: new KubeError('forbidden', 'Forbidden.') }, /^Lost the lock.* Forbidden\.$/],
  ['were never sent', { count: 0 }, /^Lost the lock.*suspended/],
])('says why a lock ran out when its renewals %s', (_, renewals, message) => {
  expect(unrenewedError(lease, renewals)).toMatchObject({ code: 'locked', message: expect.stringMatching(message) });
});
