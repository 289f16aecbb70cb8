import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, createServer as createTcpServer, connect as dial, type Server, type Socket } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import type { Cluster } from '../../../src/kube/cluster.ts';
import { issueAuthority, issueClientCertificate } from '../../support/certificates.ts';
import { eventually } from '../../support/eventually.ts';
import { base64 } from '../../support/kubeconfig.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { AS_TEST, failureOf, test } from './client-fixture.ts';

const EXEC_API = 'client.authentication.k8s.io/v1';
const EXEC = { apiVersion: EXEC_API, command: 'sh', interactiveMode: 'Never' };

/** Users without rights are named in the refusal. */
async function whoIs(cluster: Cluster): Promise<string | undefined> {
  const { message } = await failureOf(cluster.get({ apiVersion: 'v1', kind: 'Namespace', name: 'default' }));
  return /User "(.*?)"/.exec(message)?.[1] ?? message;
}

function kubeconfigWith(sandbox: Sandbox, cluster: object, user: object = { token: sandbox.testbed.tokens.alice }) {
  const config = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  Object.assign(config.clusters[0].cluster, cluster);
  config.users[0].user = user;
  sandbox.write({ 'kube/config': config });
  return sandbox.path('kube/config');
}

/** A plugin that prints whatever `issue` was last given, and notes each run. */
function plugin(sandbox: Sandbox) {
  const args = ['-c', 'echo "$KUBERNETES_EXEC_INFO" >> "$DIR/runs"; cat "$DIR/credential"'];
  const env = [{ name: 'DIR', value: sandbox.dir }];
  return {
    user: { exec: { ...EXEC, args, env, provideClusterInfo: true } },
    issue: (status: object) =>
      sandbox.write({ credential: JSON.stringify({ apiVersion: EXEC_API, kind: 'ExecCredential', status }) }),
    runs: () => readFileSync(sandbox.path('runs'), 'utf8').trim().split('\n'),
  };
}

async function listening(server: Server): Promise<string> {
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function tunnel(socket: Socket, { testbed }: Sandbox): void {
  const upstream = dial(Number(new URL(testbed.url).port), '127.0.0.1');
  socket.on('error', () => upstream.destroy()).pipe(upstream);
  upstream.on('error', () => socket.destroy()).pipe(socket);
}

test('shares one run of a plugin, and runs it again after a refusal or an expiry', async ({ sandbox, client }) => {
  const { alice, bob } = sandbox.testbed.tokens;
  const { user, issue, runs } = plugin(sandbox);
  issue({ token: 'revoked' });
  const cluster = await client.open(sandbox.writeKubeconfig({ user }));
  issue({ token: alice });
  expect(await Promise.all([1, 2, 3, 4].map(() => whoIs(cluster)))).toEqual(Array(4).fill('alice'));
  expect(runs()).toHaveLength(2);
  expect(JSON.parse(runs()[0])).toMatchObject({
    apiVersion: EXEC_API,
    spec: { interactive: false, cluster: { server: sandbox.testbed.url } },
  });

  issue({ token: alice, expirationTimestamp: new Date(Date.now() + 2000).toISOString() });
  const expiring = await client.open(sandbox.writeKubeconfig({ user }));
  issue({ token: bob });
  await eventually('the next token', async () => (await whoIs(expiring)) === 'bob');
  expect([...client.secrets]).toEqual(['revoked', alice, bob]);
});

test('says what went wrong with a plugin, but not what it printed', async ({ sandbox, client }) => {
  const fails = (exec: object) =>
    failureOf(client.open(sandbox.writeKubeconfig({ user: { exec: { ...EXEC, ...exec } } })));
  expect(await fails({ command: 'no-such-login', installHint: 'Ask ops.' })).toMatchObject({
    code: 'missing-tool',
    message: expect.stringContaining('"no-such-login"'),
    remedy: 'Ask ops.',
  });
  expect((await fails({ args: ['-c', 'echo hunter2; echo no profile >&2; exit 3'] })).message).toMatch(
    /^The credential plugin "sh" of context "testbed" failed \(3\): no profile$/,
  );
  expect((await fails({ args: ['-c', 'echo hunter2'] })).message).not.toContain('hunter2');
});

test('uses client certificates, token files and impersonation', async ({ sandbox, client }) => {
  const { authority, tokens } = sandbox.testbed;
  const as = (user: object) => client.open(kubeconfigWith(sandbox, {}, user));
  const { cert, key } = await issueClientCertificate(authority, 'dora');
  sandbox.write({ 'kube/dora.key': key, 'kube/token': 'stale\n' });
  expect(await whoIs(await as({ 'client-certificate-data': base64(cert), 'client-key': 'dora.key' }))).toBe('dora');
  const { user, issue } = plugin(sandbox);
  issue({ clientCertificateData: cert, clientKeyData: key });
  expect(await whoIs(await as(user))).toBe('dora');

  const rotating = await as({ tokenFile: 'token' });
  sandbox.write({ 'kube/token': `${tokens.bob}\n` });
  expect(await whoIs(rotating)).toBe('bob');

  const erin = { token: sandbox.token, as: 'erin', 'as-user-extra': { 'a.test/b': ['c'] } };
  expect(await whoIs(await as(erin))).toBe('erin');
  const promoted = await as({ ...erin, 'as-groups': ['people', 'system:masters'] });
  expect(await promoted.get({ apiVersion: 'v1', kind: 'Namespace', name: 'default' })).toBeDefined();

  const accented = await as({ token: sandbox.token, as: 'józef' });
  const write = accented.create(sandbox.placed(configMap('denied')), AS_TEST);
  expect((await failureOf(write)).message).toContain('User "józef"');

  expect(await failureOf((await as({ token: 'wrong' })).version())).toMatchObject({ failure: 'unauthorized' });
  await expect(as({ 'auth-provider': { name: 'gcp' } })).rejects.toThrow('"gcp" is not supported');
  await expect(as({ tokenFile: 'nowhere' })).rejects.toThrow(sandbox.path('kube/nowhere'));
});

test('trusts only the kubeconfig’s authority, under the right name', async ({ sandbox, client }) => {
  const through = async (cluster: object) => whoIs(await client.open(kubeconfigWith(sandbox, cluster)));
  const stranger = { 'certificate-authority-data': base64((await issueAuthority()).cert) };
  expect(await through(stranger)).toContain('Cannot open a trusted connection');
  expect(await through({ 'tls-server-name': 'other.test' })).toContain('Cannot open a trusted connection');
  expect(await through({ 'certificate-authority-data': null, 'insecure-skip-tls-verify': true })).toBe('alice');
});

test('keeps the path of the server’s URL', async ({ sandbox, client }) => {
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^GET \/k8s\/c-1\/version$/, fault: { status: 200, body: '{"gitVersion":"v1.0.0"}' } });
  const cluster = await client.open(sandbox.writeKubeconfig({ server: `${proxy.url}/k8s/c-1/` }));
  expect(await cluster.version()).toBe('v1.0.0');
});

test('goes through HTTP and SOCKS proxies', async ({ sandbox, client }) => {
  const asked: string[] = [];
  const http = await listening(
    createServer().on('connect', (request, socket: Socket) => {
      asked.push(`${request.url} ${request.headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      tunnel(socket, sandbox);
    }),
  );
  const socks = await listening(
    createTcpServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      const [request] = await once(socket, 'data');
      asked.push(request.subarray(5, -2).toString());
      socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      tunnel(socket, sandbox);
    }),
  );
  const hidden = { server: 'https://cluster.localhost:6443', 'tls-server-name': 'localhost' };
  const env = { HTTPS_PROXY: `http://me:pw@${http}` };
  expect(await whoIs(await client.open(kubeconfigWith(sandbox, hidden), { env }))).toBe('alice');
  expect(new Set(asked.splice(0))).toEqual(new Set([`cluster.localhost:6443 Basic ${base64('me:pw')}`]));
  const own = kubeconfigWith(sandbox, { ...hidden, 'proxy-url': `socks5://${socks}` });
  expect(await whoIs(await client.open(own, { env }))).toBe('alice');
  expect(new Set(asked)).toEqual(new Set(['cluster.localhost']));
  expect(await whoIs(await client.open(kubeconfigWith(sandbox, { 'proxy-url': `http://${http}` })))).toBe('alice');
});
