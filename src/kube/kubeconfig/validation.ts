// The combinations of settings that kubectl refuses. Guessing which was meant could pick another identity.
import { existsSync } from 'node:fs';
import { TazunaError } from '../../base/errors.ts';
import type { KubeContext } from './context.ts';
import type { ClusterEntry, ExecEntry, UserEntry } from './file.ts';

/** The description of a fault, or a falsy value if there is none. */
type Finding = string | false | null | undefined;

const EXEC_V1 = 'client.authentication.k8s.io/v1';
const EXEC_VERSIONS = [EXEC_V1, `${EXEC_V1}beta1`];
const INTERACTIVE_MODES = ['Never', 'IfAvailable', 'Always'];

export function unusableContext(name: string, fault: string, remedy = 'Correct the kubeconfig.'): TazunaError {
  return new TazunaError('config', `Cannot use context "${name}": ${fault}.`, { remedy });
}

/** Checks the chosen context only. As in kubectl, the other entries of the file may be unusable. */
export function assertUsable({ name, server, cluster, user }: KubeContext): void {
  const faults = [
    ...clusterFaults(cluster),
    ...userFaults(user),
    ...(user.exec ? execFaults(user.exec) : []),
    ...(server.protocol === 'https:' ? httpsFaults(cluster, user) : []),
  ].filter(Boolean);
  if (faults.length > 0) throw unusableContext(name, faults.join('; '));
}

function bothSet<Entry>(entry: Entry, one: keyof Entry & string, other: keyof Entry & string): Finding {
  return Boolean(entry[one] && entry[other]) && `${one} and ${other} are both set, and only one is allowed`;
}

function missingFile(field: string, path: string | null | undefined): Finding {
  return path && !existsSync(path) && `the ${field} ${path} does not exist`;
}

function hasCertificate(user: UserEntry): boolean {
  return Boolean(user['client-certificate'] || user['client-certificate-data']);
}

function clusterFaults(cluster: ClusterEntry): Finding[] {
  const proxy = cluster['proxy-url'];
  return [
    bothSet(cluster, 'certificate-authority', 'certificate-authority-data'),
    missingFile('certificate-authority', cluster['certificate-authority']),
    proxy && !/^(https?|socks5):\/\//i.test(proxy) && 'proxy-url does not start with http://, https:// or socks5://',
  ];
}

function userFaults(user: UserEntry): Finding[] {
  const hasDetails = user['as-uid'] || user['as-groups']?.length || Object.keys(user['as-user-extra'] ?? {}).length;
  return [
    bothSet(user, 'token', 'username') || bothSet(user, 'token', 'password'),
    bothSet(user, 'exec', 'auth-provider'),
    Boolean(hasDetails) && !user.as && 'as-uid, as-groups and as-user-extra need a user to impersonate in `as`',
    /\p{Cc}/u.test([user.as, user['as-uid'], user['as-groups'], Object.values(user['as-user-extra'] ?? {})].join()) &&
      'a name to impersonate has a line break or another control character',
    ...(hasCertificate(user) ? certificateFaults(user) : []),
  ];
}

function certificateFaults(user: UserEntry): Finding[] {
  return [
    bothSet(user, 'client-certificate', 'client-certificate-data'),
    bothSet(user, 'client-key', 'client-key-data'),
    !user['client-key'] && !user['client-key-data'] && 'the client certificate has no client-key or client-key-data',
    missingFile('client-certificate', user['client-certificate']),
    missingFile('client-key', user['client-key']),
  ];
}

function execFaults({ command, apiVersion, env, interactiveMode }: ExecEntry): Finding[] {
  const mode = interactiveMode || (apiVersion === EXEC_V1 ? '' : 'IfAvailable');
  return [
    !command && 'exec has no command',
    !EXEC_VERSIONS.includes(apiVersion) && `exec.apiVersion is not ${EXEC_VERSIONS.join(' or ')}`,
    env?.some(({ name }) => !name) && 'an entry of exec.env has no name',
    !INTERACTIVE_MODES.includes(mode) && `exec.interactiveMode must be one of ${INTERACTIVE_MODES.join(', ')}`,
  ];
}

/** Credentials and authorities are not used with an http:// server, so these faults do not matter there. */
function httpsFaults(cluster: ClusterEntry, user: UserEntry): Finding[] {
  const isIdentified =
    user.token || user.tokenFile || user.username || user.exec || user['auth-provider'] || hasCertificate(user);
  return [
    bothSet(cluster, 'insecure-skip-tls-verify', 'certificate-authority'),
    bothSet(cluster, 'insecure-skip-tls-verify', 'certificate-authority-data'),
    bothSet(user, 'tokenFile', 'username'),
    !isIdentified && 'its user has no token, tokenFile, client-certificate or exec (field names are case-sensitive)',
  ];
}
