import { expect } from 'vitest';
import { Api } from '../../support/api.ts';
import { issueClientCertificate } from '../../support/certificates.ts';
import { test } from '../../support/e2e.ts';
import { base64 } from '../../support/kubeconfig.ts';
import { configMap } from '../../support/objects.ts';

test.concurrent("the audit log tells a user's writes from reads, dry runs and other users", async ({ sandbox }) => {
  const api = new Api(sandbox.testbed, sandbox.token);
  const [first, second] = [sandbox.placed(configMap('first')), sandbox.placed(configMap('second'))];
  await api.request('POST', `/api/v1/namespaces/${sandbox.namespace}/configmaps?dryRun=All`, first);
  await sandbox.api.apply(second);
  await api.get(second);
  expect(await sandbox.writes()).toEqual([]);

  await api.apply(first);
  await api.delete(second);
  expect((await sandbox.writes()).map(({ verb, name }) => `${verb} ${name}`)).toEqual(['patch first', 'delete second']);
  api.close();
});

test.concurrent('a client certificate authenticates, and RBAC limits its user', async ({ sandbox }) => {
  const { cert, key } = await issueClientCertificate(sandbox.testbed.authority, 'dave');
  const user = { 'client-certificate-data': base64(cert), 'client-key-data': base64(key) };
  const env = { KUBECONFIG: sandbox.writeKubeconfig({ user }) };
  const { stderr } = await sandbox.start('kubectl', ['get', '--raw', '/api/v1/secrets'], { env }).done;
  expect(stderr).toContain('User "dave" cannot list resource "secrets"');
});
