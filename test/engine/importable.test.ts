import { expect, test } from 'vitest';
import { importableOf, recordKindOf } from '../../src/engine/secret-import/importable.ts';
import { secret } from '../support/objects.ts';

const PASSWORD = 'canary-90b1c7d2e4';

function live(metadata: object = {}, rest: object = {}) {
  const base = secret('db', { password: PASSWORD, team: 'shop' });
  return { ...base, type: 'Opaque', metadata: { name: 'db', namespace: 'shop', ...metadata }, ...rest };
}

const finalizedBy = (manager: string) => ({
  finalizers: ['example.com/hold'],
  managedFields: [{ manager, operation: 'Update', fieldsV1: { 'f:metadata': { 'f:finalizers': { '.': {} } } } }],
});

test.for([
  ['bytes that are not UTF-8', live({}, { data: { 'store.jks': '/u3+7Q==', text: 'YQ==' } }), 'of store.jks is binary'],
  ['a zero byte', live({}, { data: { key: btoa('a\0b') } }), 'of key is binary'],
  ['the key __proto__', live({}, { data: JSON.parse('{"__proto__": "YQ=="}') }), '__proto__'],
  ['immutable', live({}, { immutable: true }), 'immutable'],
  ['finalizers from its source', live(finalizedBy('kubectl-client-side-apply')), 'finalizers'],
  ['an owner', live({ ownerReferences: [{ kind: 'SealedSecret', name: 'db' }] }), 'SealedSecret db'],
  ['a Helm release', live({ annotations: { 'meta.helm.sh/release-name': 'shop' } }), 'Helm release shop'],
  ['a Certificate', live({ annotations: { 'cert-manager.io/certificate-name': 'db' } }), 'cert-manager'],
  ['a hook annotation', live({ annotations: { 'helm.sh/hook': 'pre-install' } }), 'helm.sh/hook would change'],
  ['a value in an annotation', live({ annotations: { backup: `{"p":"${btoa(PASSWORD)}"}` } }), 'in backup'],
  ['a value in a label', live({ labels: { hint: PASSWORD } }), 'in hint'],
] as const)('a Secret with %s is refused', ([, object, reason]) => {
  expect(() => importableOf(object)).toThrow(reason);
});

test('the file has the labels and annotations of the Secret, but not those of its deployers', () => {
  const labels = { team: 'shop' };
  const annotations = { 'helm.sh/resource-policy': 'keep' };
  const marked = live({
    ...finalizedBy('some-controller'),
    labels: { ...labels, 'kustomize.toolkit.fluxcd.io/name': 'apps' },
    annotations: {
      ...annotations,
      'tazuna.pepabo.com/owner': 'tazuna',
      'kubectl.kubernetes.io/last-applied-configuration': PASSWORD,
    },
  });

  const { output, droppedMarks } = importableOf(marked);

  expect(output).toEqual({ name: 'db', namespace: 'shop', type: 'Opaque', labels, annotations });
  expect(droppedMarks).toEqual(['kustomize.toolkit.fluxcd.io/name']);
});

test.for([
  ['helm.sh/release.v1', true],
  ['kubernetes.io/service-account-token', true],
  ['tazuna.pepabo.com/state', true],
  ['kubernetes.io/tls', false],
  ['constructor', false],
] as const)('type %s is skipped: %s', ([type, skipped]) => {
  expect(recordKindOf(live({}, { type })) !== undefined).toBe(skipped);
});
