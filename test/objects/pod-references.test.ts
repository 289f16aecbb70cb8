import { expect, test } from 'vitest';
import { podReferences } from '../../src/objects/pod-references.ts';

const container = (fields) => ({ containers: [fields] });
const volume = (source) => ({ volumes: [{ name: 'v', ...source }] });
const printed = (pod) =>
  podReferences(pod).map(({ kind, name, keys, optional }) =>
    [kind, name, ...(keys ?? []), ...(optional ? ['(optional)'] : [])].join(' '),
  );

test.each([
  ['ConfigMap a k', container({ env: [{ valueFrom: { configMapKeyRef: { name: 'a', key: 'k' } } }] })],
  [
    'Secret a k (optional)',
    container({ env: [{ valueFrom: { secretKeyRef: { name: 'a', key: 'k', optional: true } } }] }),
  ],
  ['ConfigMap a', { initContainers: [{ envFrom: [{ configMapRef: { name: 'a' } }] }] }],
  ['Secret a', container({ envFrom: [{ secretRef: { name: 'a' } }] })],
  ['ConfigMap a x y', volume({ configMap: { name: 'a', items: [{ key: 'x' }, { key: 'y' }] } })],
  ['Secret a', volume({ secret: { secretName: 'a' } })],
  ['Secret a', volume({ projected: { sources: [{ secret: { name: 'a' } }] } })],
  ['ConfigMap a', volume({ projected: { sources: [{ configMap: { name: 'a' } }] } })],
  ['PersistentVolumeClaim a', volume({ persistentVolumeClaim: { claimName: 'a' } })],
  ['Secret a (optional)', { imagePullSecrets: [{ name: 'a' }] }],
  ['ResourceClaim a', { resourceClaims: [{ name: 'gpu', resourceClaimName: 'a' }] }],
  ['ResourceClaimTemplate a', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'a' }] }],
])('finds %s in %j', (reference, pod) => {
  expect(printed(pod)).toEqual([reference, 'ServiceAccount default']);
});

test.each(['serviceAccountName', 'serviceAccount'])('reads the account from %s', (field) => {
  expect(printed({ [field]: 'a' })).toEqual(['ServiceAccount a']);
});
