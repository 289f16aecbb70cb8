// Each kubeconfig goes through the real kubectl and through our client. Both must refuse it, or show the same identity.
// Every one names a server that this test started. Leave none without a server: kubectl would try localhost:8080.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { TazunaError } from '../../../src/base/errors.ts';
import { connect } from '../../../src/kube/connect.ts';
import { resolveContext } from '../../../src/kube/kubeconfig/context.ts';
import { base64 } from '../../support/kubeconfig.ts';
import { pathWithTools, run, toolPath } from '../../support/tools.ts';
import { startEchoServers } from './echo-servers.ts';

const folder = mkdtempSync(join(tmpdir(), 'like-kubectl-'));
const { pairs, urls, proxies, untrustedProxy, close } = await startEchoServers(folder);
afterAll(() => {
  close();
  rmSync(folder, { recursive: true });
});

let written = 0;
function file(content: string | Buffer, name = `file-${written++}`): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const ROOT = 'certificate-authority: root.crt';
const DORA = 'client-certificate: dora.crt, client-key: dora.key';
const data = (name: string) => base64(pairs[name].cert);

/** `user` and `cluster` are the insides of YAML flow maps. */
function config({ user = 'token: t', cluster = ROOT, server = urls.good, before = '' } = {}): string {
  return `${before}
current-context: c
contexts:
- {name: c, context: {cluster: k, user: u}}
clusters:
- {name: k, cluster: {server: "${server}", ${cluster}}}
users:
- {name: u, user: {${user}}}
`;
}
const user = (fields: string, before = '') => config({ user: fields, before });
const cluster = (fields: string, server = urls.good) => config({ cluster: fields, server });

const V1 = 'client.authentication.k8s.io/v1';
function exec(fields: object = {}, output: object | string = {}): string {
  const credential = { apiVersion: V1, kind: 'ExecCredential', status: { token: 'issued' }, ...(output as object) };
  const args = [file(typeof output === 'string' ? output : JSON.stringify(credential))];
  return `exec: ${JSON.stringify({ apiVersion: V1, interactiveMode: 'Never', command: 'cat', args, ...fields })}`;
}

const ID_TOKEN = `e30.${Buffer.from('{"exp":9999999999}').toString('base64url')}.c2ln`;
const OIDC = `auth-provider: {name: oidc, config: {idp-issuer-url: "${urls.good}", client-id: c, id-token: ${ID_TOKEN}}}`;
const BROKEN = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
const AS_JSON = {
  'current-context': 'c',
  contexts: [{ name: 'c', context: { cluster: 'k', user: 'u' } }],
  clusters: [{ name: 'k', cluster: { server: urls.good, 'certificate-authority': 'root.crt' } }],
  users: [{ name: 'u', user: { token: 't' } }],
};
mkdirSync(join(folder, 'authorities'));
file(pairs.root.cert, 'authorities/any-name');
file('from-file\n', 'token');
file('', 'empty');

const T = 'authorization=Bearer t';
const READER = `${T} impersonate-user=reader`;
const UNTRUSTED = /Cannot open a trusted connection/;
const WRONG_NAME = /certificate is not valid for/;

/** The files of KUBECONFIG; then the identity that the server sees, or the words of our refusal. */
type Case = [name: string, files: string | Buffer | string[], outcome: string | RegExp, env?: NodeJS.ProcessEnv];

// biome-ignore format: one case a line
const YAML: Case[] = [
  ['the plain file', config(), T],
  ['a merge key', user('<<: *ro, token: t', 'x: &ro {as: reader}'), READER],
  ['a list of merges, of which the first wins', user('<<: [*a, *b]', 'x: [&a {as: reader}, &b {as: admin, token: t}]'), READER],
  ['a merge within a merge', user('<<: *b', 'x: [&a {as: reader}, &b {<<: *a, token: t}]'), READER],
  ['a merge after the key that it overrides', user('as: admin, token: t, <<: *ro', 'x: &ro {as: reader}'), READER],
  ['a merge before the key that overrides it', user('<<: *rw, as: reader, token: t', 'x: &rw {as: admin}'), READER],
  ['a quoted <<, which is an unknown field', user('"<<": *ro, token: t', 'x: &ro {as: reader}'), T],
  ['a merge of a word', user('<<: word, token: t'), /merge key needs a map/],
  ['an alias without an anchor', user('token: *none'), /not valid YAML/],
  ['a repeated key', user('token: t, as: admin, as: reader'), READER],
  ['a repeated user', `${config()}- {name: u, user: {token: other}}\n`, /"u" is used twice/],
  ['a repeated user that is not in use', `${config()}- {name: v}\n- {name: v}\n`, /"v" is used twice/],
  ['a repeated context', config().replace('clusters:', '- {name: c, context: {cluster: k, user: u}}\nclusters:'), /used twice/],
  ['a user without a name', `${config()}- {user: {token: other}}\n`, T],
  ['`As`, which is an unknown field', user('token: t, As: reader'), T],
  ['`Token`, which leaves no credential', user('Token: t'), /case-sensitive/],
  ['null fields', user('token: t, as: null, exec: ~, as-groups: null'), T],
  ['a number for text', user('token: 12345'), /in quotes/],
  ['a boolean for text', user('token: t, as: yes'), /in quotes/],
  ['a date for text', user('token: 2024-01-02'), 'authorization=Bearer 2024-01-02'],
  ['`yes` for true', cluster('insecure-skip-tls-verify: yes'), T],
  ['text for a boolean', cluster('insecure-skip-tls-verify: "true"'), /expected boolean/],
  ['a large number in an extension', cluster(`${ROOT}, extensions: [{name: e, extension: {big: 9007199254740993}}]`), T],
  ['another kind', config({ before: 'kind: Secret' }), /expected Config/],
  ['another apiVersion', config({ before: 'apiVersion: v2' }), /expected v1/],
  ['a byte order mark and CRLF', `\ufeff${config().replaceAll('\n', '\r\n')}`, T],
  ['UTF-16', Buffer.from(`\ufeff${config()}`, 'utf16le'), T],
  ['JSON with tabs', JSON.stringify(AS_JSON, undefined, '\t'), T],
  ['a comment before ---', config({ before: '# for CI\n---' }), T],
  ['a second document', `${config()}---\n${user('token: other')}`, T],
  ['a first file that wins whole', ['users: [{name: u, user: {token: t}}]', user('token: other, as: admin')], T],
  ['an empty file among several', ['', '# nothing\n', config()], T],
  ['a broken file among several', [config(), 'users: ['], /not valid YAML/],
];

// biome-ignore format: one case a line
const USERS: Case[] = [
  ['every impersonation field', user('token: t, as: a, as-uid: "1", as-groups: [g, h], as-user-extra: {"x.test/(k)": [v, w], none: null}'), `${T} impersonate-extra-x.test/(k)=v,w impersonate-group=g,h impersonate-uid=1 impersonate-user=a`],
  ['names outside ASCII', user('token: t, as: józef, as-groups: [開発]'), `${T} impersonate-group=開発 impersonate-user=józef`],
  ['a line break in a name', user('token: t, as: "reader\\n"'), /line break/],
  ['groups without a user', user('token: t, as-groups: [g]'), /need a user/],
  ['a UID without a user', user('token: t, as-uid: "1"'), /need a user/],
  ['extras without a user', user('token: t, as-user-extra: {k: [v]}'), /need a user/],
  ['no credential', user(''), /has no token/],
  ['a user that the file lacks', config().replace('name: u', 'name: v'), /names the user "u"/],
  ['a token that ends in a line break', user('token: "t\\n"'), /one line/],
  ['a token file', user('tokenFile: token'), 'authorization=Bearer from-file'],
  ['a token and a token file', user('token: t, tokenFile: token'), 'authorization=Bearer from-file'],
  ['a token and a missing token file', user('token: t, tokenFile: none'), T],
  ['a token and an empty token file', user('token: t, tokenFile: empty'), T],
  ['a missing token file', user('tokenFile: none'), /no such file/],
  ['an empty token file', user('tokenFile: empty'), /token is empty/],
  ['a password', user('username: a, password: b'), `authorization=Basic ${base64('a:b')}`],
  ['a user name alone', user('username: a'), `authorization=Basic ${base64('a:')}`],
  ['a token and a password', user('token: t, username: a, password: b'), /both set/],
  ['a token file and a password', user('tokenFile: token, username: a, password: b'), /both set/],
  ['a certificate', user(DORA), 'certificate=dora'],
  ['a certificate and a token', user(`${DORA}, token: t`), `${T} certificate=dora`],
  ['a certificate as a file and as data', user(`${DORA}, client-certificate-data: ${data('dora')}`), /both set/],
  ['a key as a file and as data', user(`${DORA}, client-key-data: ${base64(pairs.dora.key)}`), /both set/],
  ['a certificate without its key', user('token: t, client-certificate: dora.crt'), /no client-key/],
  ['a certificate with another key', user('client-certificate: dora.crt, client-key: root.key'), /not valid/],
  ['a key without a certificate', user('token: t, client-key: none'), T],
  ['bad base64 in a user that is not in use', `${config()}- {name: v, user: {client-key-data: REDACTED!}}\n`, /base64/],
  ['a conflict in a user that is not in use', `${config()}- {name: v, user: {token: t, username: a}}\n`, T],
  ['a plugin', user(exec()), 'authorization=Bearer issued'],
  ['a plugin and a token', user(`token: t, ${exec()}`), T],
  ['a plugin and a token file', user(`tokenFile: token, ${exec()}`), 'authorization=Bearer from-file'],
  ['a plugin and a certificate', user(`${DORA}, ${exec()}`), 'certificate=dora'],
  ['a plugin and an auth-provider', user(`${OIDC}, ${exec()}`), /both set/],
  ['a v1 plugin without interactiveMode', user(exec({ interactiveMode: undefined })), /interactiveMode/],
  ['a v1beta1 plugin without interactiveMode', user(exec({ apiVersion: `${V1}beta1`, interactiveMode: undefined }, { apiVersion: `${V1}beta1` })), 'authorization=Bearer issued'],
  ['a v1alpha1 plugin', user(exec({ apiVersion: `${V1}alpha1` }, { apiVersion: `${V1}alpha1` })), /exec.apiVersion/],
  ['a plugin that needs a terminal', user(exec({ interactiveMode: 'Always' })), /needs a terminal/],
  ['a plugin with a nameless variable', user(exec({ env: [{ value: 'v' }] })), /has no name/],
  ['a plugin that answers in another version', user(exec({}, { apiVersion: `${V1}beta1` })), /did not answer in/],
  ['a plugin that answers in no version', user(exec({}, { apiVersion: undefined })), /did not answer in/],
  ['a plugin that answers without a kind', user(exec({}, { kind: undefined })), 'authorization=Bearer issued'],
  ['a plugin that answers in YAML', user(exec({}, `apiVersion: ${V1}\nkind: ExecCredential\nstatus: {token: t}`)), T],
  ['a plugin that gives a certificate and no key', user(exec({}, { status: { token: 't', clientCertificateData: pairs.dora.cert } })), /no ExecCredential/],
  ['a plugin that gives a bad date', user(exec({}, { status: { token: 't', expirationTimestamp: 'soon' } })), /no ExecCredential/],
  ['the oidc provider', user(OIDC), `authorization=Bearer ${ID_TOKEN}`],
  ['the oidc provider and a token', user(`token: t, ${OIDC}`), T],
  ['the oidc provider without a client', user(OIDC.replace('client-id: c,', '')), /no client-id/],
  ['a removed provider and a token', user('token: t, auth-provider: {name: gcp}'), /not supported/],
];

// biome-ignore format: one case a line
const SERVERS: Case[] = [
  ['a server without HTTP/2', config({ server: urls.http1, user: `${DORA}, as: zoë` }), 'impersonate-user=zoë certificate=dora'],
  ['http://, which gets no credential', config({ server: urls.plain, user: 'token: t, as: reader' }), 'impersonate-user=reader'],
  ['http:// with a user that the file lacks', cluster('', urls.plain).replace('name: u', 'name: v'), 'anonymous'],
  ['http:// with a missing authority', cluster('certificate-authority: none', urls.plain), /does not exist/],
  ['no scheme, which means http://', cluster('', urls.plain.replace('http://', '')), 'anonymous'],
  ['no scheme for a TLS server', cluster(ROOT, urls.good.replace('https://', '')), /no valid server/],
  ['a scheme in capitals', cluster(ROOT, urls.good.toUpperCase()), T],
  ['a space after the server', cluster(ROOT, `${urls.good} `), /no valid server/],
  ['an authority as data in lines', cluster(`certificate-authority-data: "${data('root').replace(/.{64}/g, '$&\\n')}"`), T],
  ['an authority as data with spaces', cluster(`certificate-authority-data: "${data('root').replace(/.{64}/g, '$& ')}"`), /base64/],
  ['an authority as a file and as data', cluster(`${ROOT}, certificate-authority-data: ${data('root')}`), /both set/],
  ['an authority and insecure-skip-tls-verify', cluster(`${ROOT}, insecure-skip-tls-verify: true`), /both set/],
  ['an authority that is not PEM', cluster('certificate-authority: token'), /not PEM/],
  ['a key for an authority', cluster('certificate-authority: root.key'), /no valid certificate/],
  ['a bundle with a broken certificate', cluster(`certificate-authority: ${file(BROKEN + pairs.stranger.cert + pairs.root.cert)}`), T],
  ['an authority with CRLF', cluster(`certificate-authority: ${file(pairs.root.cert.replaceAll('\n', '\r\n'))}`), T],
  ['another authority', cluster('certificate-authority: stranger.crt'), UNTRUSTED],
  ['an intermediate authority', cluster('certificate-authority: middle.crt'), T],
  ['a pinned certificate', cluster('certificate-authority: good.crt'), T],
  ['a pinned certificate that signs itself', cluster('certificate-authority: self-signed.crt', urls.selfSigned), T],
  ['the pinned certificate of another server', cluster('certificate-authority: proxy.crt'), UNTRUSTED],
  ['a pinned certificate for another name', cluster('certificate-authority: localhost-only.crt', urls.localhostOnly), WRONG_NAME],
  ['an expired certificate', cluster(ROOT, urls.expired), /expired/],
  ['an expired certificate that is pinned', cluster('certificate-authority: expired.crt', urls.expired), /expired/],
  ['an expired certificate that is not checked', cluster('insecure-skip-tls-verify: true', urls.expired), T],
  ['an expired intermediate', cluster(ROOT, urls.underExpired), /expired/],
  ['an expired intermediate as the authority', cluster('certificate-authority: expired-middle.crt', urls.underExpired), /expired/],
  ['a certificate for clients only', cluster(ROOT, urls.forClients), UNTRUSTED],
  ['a Common Name alone', cluster(`${ROOT}, tls-server-name: api.test`, urls.commonName), WRONG_NAME],
  ['a server name in capitals, with a final dot', cluster(`${ROOT}, tls-server-name: API.test.`), T],
  ['a wildcard', cluster(`${ROOT}, tls-server-name: a.wild.test`), T],
  ['a wildcard for two labels', cluster(`${ROOT}, tls-server-name: a.b.wild.test`), WRONG_NAME],
  ['a wildcard for part of a label', cluster(`${ROOT}, tls-server-name: ab.part.test`), WRONG_NAME],
  ['an address as the server name', cluster(`${ROOT}, tls-server-name: 127.0.0.2`, urls.otherAddress), T],
  ['no authority', cluster(''), UNTRUSTED],
  ['SSL_CERT_FILE', cluster(''), T, { SSL_CERT_FILE: join(folder, 'middle.crt') }],
  ['SSL_CERT_FILE and an empty authority file', cluster('certificate-authority: empty'), T, { SSL_CERT_FILE: join(folder, 'root.crt') }],
  ['SSL_CERT_FILE and another authority', cluster('certificate-authority: stranger.crt'), UNTRUSTED, { SSL_CERT_FILE: join(folder, 'root.crt') }],
  ['SSL_CERT_DIR', cluster(''), T, { SSL_CERT_DIR: ['none', 'authorities'].map((name) => join(folder, name)).join(delimiter) }],
  ['a proxy without a scheme', cluster(`${ROOT}, proxy-url: "${proxies.http.replace('http://', '')}"`), /proxy-url/],
  ['a socks5h proxy', cluster(`${ROOT}, proxy-url: "${proxies.socks5.replace('socks5', 'socks5h')}"`), /proxy-url/],
  ['an https proxy of another authority', cluster(`${ROOT}, proxy-url: "${untrustedProxy}"`), UNTRUSTED],
  ['an https proxy that lacks the server name', cluster(`${ROOT}, proxy-url: "${proxies.https}", tls-server-name: api.test`), WRONG_NAME],
  ...Object.entries(proxies).flatMap(([scheme, url]): Case[] => [
    [`an address through ${scheme}`, cluster(`${ROOT}, proxy-url: "${url}"`), T],
    [`a certificate for localhost through ${scheme}`, cluster(`${ROOT}, proxy-url: "${url}"`, urls.localhostOnly), WRONG_NAME],
    [`a certificate for another address through ${scheme}`, cluster(`${ROOT}, proxy-url: "${url}"`, urls.otherAddress), WRONG_NAME],
    [`a client certificate through ${scheme}`, config({ user: DORA, cluster: `${ROOT}, proxy-url: "${url}"` }), 'certificate=dora'],
  ]),
];

function kubectlIdentity(env: NodeJS.ProcessEnv): Promise<string> {
  return run(toolPath('kubectl'), ['get', '--raw', '/version'], { env }).then(
    (answer) => JSON.parse(answer).gitVersion,
    (error) => `refused: ${error.message}`,
  );
}

async function ourIdentity(env: NodeJS.ProcessEnv): Promise<string> {
  const log = { debugEnabled: false, debug() {}, waiting() {}, info() {}, warn() {} };
  const options = { concurrency: 1, signal: new AbortController().signal, log, secrets: new Set<string>() };
  const client = await connect(await resolveContext({ env }), options);
  return client.version().finally(() => client.close());
}

test.each([...YAML, ...USERS, ...SERVERS])('%s', async (_name, files, outcome, more = {}) => {
  const KUBECONFIG = [files].flat().map((content) => file(content));
  const env = { PATH: pathWithTools(), HOME: folder, KUBECONFIG: KUBECONFIG.join(delimiter), ...more };
  const [theirs, ours] = await Promise.all([kubectlIdentity(env), ourIdentity(env).catch((thrown) => thrown)]);

  if (outcome instanceof RegExp) {
    expect(theirs).toMatch(/^refused/);
    expect(ours).toBeInstanceOf(TazunaError);
    expect(ours.message).toMatch(outcome);
    return;
  }
  expect({ theirs, ours }).toEqual({ theirs: outcome, ours: outcome });
  // Helm reads the kubeconfig that we write with the same library as kubectl.
  const forHelm = await (await resolveContext({ env })).writeKubeconfig(join(folder, `written-${written++}`));
  expect(await kubectlIdentity({ ...env, KUBECONFIG: forHelm })).toBe(outcome);
});
