import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { proxyFor } from '../../../src/kube/http/proxy.ts';
import { resolveContext } from '../../../src/kube/kubeconfig/context.ts';

const root = mkdtempSync(join(tmpdir(), 'kubeconfig '));
afterAll(() => rmSync(root, { recursive: true }));

function file(name: string, content: string | Buffer): string {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const FIRST = `
contexts: [{ name: prod, context: { cluster: prod, user: ci, namespace: shop } }]
clusters: [{ name: prod, cluster: { server: "https://first.test/k8s", certificate-authority: ca.crt } }]
users: null
`;
const SECOND = `
current-context: prod
contexts:
  - { name: prod, context: { cluster: other } }
  - { name: "2024", context: { cluster: other, user: plugin } }
clusters:
  - { name: prod, cluster: { server: "https://second.test", insecure-skip-tls-verify: true } }
  - { name: other, cluster: { server: "other.test:6443" } }
users:
  - { name: ci, user: { tokenFile: ../token } }
  - { name: plugin, user: { token: plugin-token, exec: { apiVersion: v1, command: ./bin/login } } }
`;
const env = {
  KUBECONFIG: [
    join(root, 'missing'),
    file('empty', '# nothing\n'),
    '',
    file('a/config', FIRST),
    file('b/config', SECOND),
  ].join(delimiter),
};

test('merges several files: the first entry of a name wins whole, and paths belong to their own file', async () => {
  const prod = await resolveContext({ env });
  expect(prod.name).toBe('prod');
  expect(prod.cluster).toEqual({ server: 'https://first.test/k8s', 'certificate-authority': join(root, 'a/ca.crt') });
  expect(prod.user).toEqual({ tokenFile: join(root, 'token') });

  const other = await resolveContext({ env, context: '2024' });
  expect(other.server.href).toBe('http://other.test:6443/');
  expect(other.user.exec?.command).toBe(join(root, 'b/bin/login'));
});

test('writes a private kubeconfig with nothing but the chosen context', async () => {
  const prod = await resolveContext({ env });
  const kubeconfig = await prod.writeKubeconfig(join(root, 'out'));
  expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
  expect(readFileSync(kubeconfig, 'utf8')).not.toMatch(/plugin-token|other\.test/);
  const { name, cluster, user } = prod;
  expect(await resolveContext({ kubeconfig, env: {} })).toMatchObject({ name, cluster, user });
});

test('reads ~/.kube/config in any encoding, unless KUBECONFIG is set', async () => {
  file('home/.kube/config', Buffer.from(`\ufeff${SECOND.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const HOME = join(root, 'home');
  expect((await resolveContext({ env: { HOME } })).server.host).toBe('other.test:6443');
  const KUBECONFIG = join(root, 'missing');
  await expect(resolveContext({ env: { HOME, KUBECONFIG } })).rejects.toMatchObject({
    code: 'no-cluster',
    message: expect.stringContaining('missing (no such file)'),
  });
});

test('has no default server', async () => {
  await expect(resolveContext({ env: { HOME: root } })).rejects.toMatchObject({ code: 'no-cluster' });
  const kubeconfig = file('serverless', SECOND.replace('server: "other.test:6443"', ''));
  await expect(resolveContext({ kubeconfig, env: {} })).rejects.toThrow('has no valid server');
});

test.each([
  [{ context: 'stage' }, 'no context "stage"'],
  [{ kubeconfig: join(root, 'typo') }, 'typo does not exist'],
  [{ kubeconfig: root }, 'Cannot read the kubeconfig'],
  [{ kubeconfig: join(root, 'a/config') }, 'no current context'],
  [{ kubeconfig: join(root, 'a/config'), context: 'prod' }, 'names the user "ci"'],
])('says what is wrong with %j', async (request, message) => {
  await expect(resolveContext({ env, ...request })).rejects.toMatchObject({
    code: 'config',
    message: expect.stringContaining(message),
  });
});

test.each([
  ['users:\n- name: a\n  user:\n    token: hunter2: [\n', 'not valid YAML at line 4'],
  ['users:\n- name: a\n  user:\n    token: *hunter2\n', 'not valid YAML'],
  ['users:\n- name: a\n  user:\n    token: [hunter2]\n', 'users.0.user.token'],
  ['hunter2', 'the top level'],
])('never quotes a broken file: %j', async (content, place) => {
  const error = await resolveContext({ kubeconfig: file('broken', content), env: {} }).catch((thrown) => thrown);
  expect(error.message).toContain(place);
  expect(`${error.stack} ${error.cause}`).not.toContain('hunter2');
});

test.each([
  ['https://api.corp.test', '', true],
  ['https://api.corp.test', 'corp.test', false],
  ['https://api.corp.test', 'x.test, .CORP.test', false],
  ['https://api.corp.test', '*.corp.test', false],
  ['https://corp.test', '.corp.test', true],
  ['https://notcorp.test', 'corp.test', true],
  ['https://api.corp.test', 'api.corp.test:443', false],
  ['https://api.corp.test:6443', 'api.corp.test:443', true],
  ['https://api.corp.test', '*', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.2.8,192.0.2.0/99,2.7', true],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://127.0.0.1:6443', '', false],
  ['http://api.corp.test', '', false],
])('%s with NO_PROXY=%s uses HTTPS_PROXY: %s', (server, NO_PROXY, proxied) => {
  const route = { server: new URL(server), cluster: {}, env: { https_proxy: 'proxy.test:3128', NO_PROXY } };
  expect(proxyFor(route)).toBe(proxied ? 'http://proxy.test:3128' : undefined);
  expect(proxyFor({ ...route, cluster: { 'proxy-url': 'socks5://own.test' } })).toBe('socks5://own.test');
});
