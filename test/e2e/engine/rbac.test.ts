import { expect, onTestFinished } from 'vitest';
import { startControlPlane } from '../../support/control-plane.ts';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io';

/** A kubeconfig for a new user who may read everything, and create these admission resources. */
async function readerWhoCreates(sandbox: Sandbox, resource: string): Promise<string> {
  const name = sandbox.unique(resource);
  const rules = [
    { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] },
    { apiGroups: [ADMISSION], resources: [resource], verbs: ['create'] },
  ];
  const binding = { roleRef: { kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name }] };
  await sandbox.api.apply({ apiVersion: RBAC, kind: 'ClusterRole', metadata: { name }, rules });
  await sandbox.api.apply({ apiVersion: RBAC, kind: 'ClusterRoleBinding', metadata: { name }, ...binding });
  const spec = { user: name, resourceAttributes: { group: ADMISSION, resource, verb: 'create' } };
  const review = () => sandbox.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  await eventually('the role to take effect', async () => (await review()).status.allowed);
  return sandbox.writeKubeconfig({ user: { token: sandbox.token, as: name } });
}

test.for([
  ['validatingadmissionpolicies', 'ValidatingAdmissionPolicyBinding'],
  ['validatingadmissionpolicybindings', 'ValidatingAdmissionPolicy'],
])('rbac prints nothing for a caller who may create only %s', async ([resource, denied], { sandbox }) => {
  sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('settings')])] });
  const KUBECONFIG = await readerWhoCreates(sandbox, resource);

  const { code, stdout, stderr } = await sandbox.tazuna(['rbac'], { env: { KUBECONFIG } });

  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain(`may not create a ${denied}.`);
});

test('rbac prints nothing on a cluster that does not serve the policy', async ({ sandbox }) => {
  const off = ['policies', 'policybindings'].map((name) => `${ADMISSION}/v1/validatingadmission${name}=false`);
  const apiServerFlags = {
    'runtime-config': off.join(','),
    'disable-admission-plugins': 'ValidatingAdmissionPolicy,ServiceAccount',
  };
  const plane = await startControlPlane({ controllers: false, apiServerFlags });
  onTestFinished(() => plane.stop());
  sandbox.project({ manifests: [sandbox.kustomization('app', [configMap('settings')])] });

  const { code, stdout, stderr } = await sandbox.tazuna(['rbac'], { env: { KUBECONFIG: plane.info.kubeconfig } });

  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain('does not serve ValidatingAdmissionPolicy and ValidatingAdmissionPolicyBinding');
});
