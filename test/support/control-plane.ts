import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from './api.ts';
import { AUDIT_POLICY } from './audit.ts';
import { type Authority, issueAuthority, issueLoopbackCertificate, type KeyPair } from './certificates.ts';
import { type Daemon, freePort, scratchFolder, startDaemon } from './daemon.ts';
import { eventually } from './eventually.ts';
import { type Endpoint, kubeconfigText } from './kubeconfig.ts';
import { run, toolPath } from './tools.ts';

const START_DEADLINE_MS = 240_000;

/** Every service account of this namespace is a cluster administrator. */
export const ADMINS_NAMESPACE = 'testbed';

const SUPERUSERS = ['admin', 'kubelet', 'system:kube-controller-manager'] as const;
const PLAIN_USERS = ['alice', 'bob', 'carol'] as const;
type User = (typeof SUPERUSERS | typeof PLAIN_USERS)[number];

/** Plain data, so that it can be handed to another process. */
export interface ControlPlaneInfo extends Endpoint {
  /** alice, bob and carol have no rights until a test binds a role. */
  tokens: Record<User, string>;
  /** The path of the administrator's kubeconfig. Its context is `testbed`. */
  kubeconfig: string;
  /** Signs the server's certificate and client certificates. */
  authority: Authority;
  /** Valid for 127.0.0.1, for any server that a test starts. */
  serving: KeyPair;
  auditFile: string;
  etcdUrl: string;
  /** Holds the data and the programs' logs. */
  folder: string;
}

export interface ControlPlane {
  info: ControlPlaneInfo;
  /** Acts as `admin`. */
  api: Api;
  /** Kills the API server and starts it again, on the same port and data. */
  restartApiServer(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

export interface ControlPlaneOptions {
  /** Runs kube-controller-manager, which makes Pods, collects garbage and empties namespaces. Default: true. */
  controllers?: boolean;
  /** More flags for kube-apiserver, without their dashes. */
  apiServerFlags?: Flags;
  /** An older Kubernetes of scripts/tools.txt: 22 for 1.22. Default: the newest. */
  minor?: number;
}

type Flags = Record<string, string | number | boolean>;

async function writeCredentials(folder: string): Promise<ControlPlaneInfo> {
  const write = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const root = await issueAuthority();
  const authority = { certFile: write('ca.crt', root.cert), keyFile: write('ca.key', root.key) };
  const serving = await issueLoopbackCertificate(authority);
  write('server.crt', serving.cert);
  write('server.key', serving.key);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  write('audit-policy.json', JSON.stringify(AUDIT_POLICY));

  const users = [...SUPERUSERS, ...PLAIN_USERS];
  const tokens = Object.fromEntries(users.map((user) => [user, randomUUID()])) as Record<User, string>;
  const line = (user: User, group: string): string => `${tokens[user]},${user},${user},${group}\n`;
  const lines = [...SUPERUSERS.map((u) => line(u, 'system:masters')), ...PLAIN_USERS.map((u) => line(u, 'people'))];
  write('tokens.csv', lines.join(''));

  const endpoint = { url: `https://127.0.0.1:${await freePort()}`, ca: root.cert };
  const kubeconfigOf = (user: User): string => kubeconfigText(endpoint, { user: { token: tokens[user] } });
  write('controllers.kubeconfig', kubeconfigOf('system:kube-controller-manager'));
  const kubeconfig = write('admin.kubeconfig', kubeconfigOf('admin'));
  const [auditFile, etcdUrl] = [join(folder, 'audit.log'), `http://127.0.0.1:${await freePort()}`];
  return { ...endpoint, tokens, kubeconfig, authority, serving, auditFile, etcdUrl, folder };
}

function etcdFlags({ folder, etcdUrl }: ControlPlaneInfo, peerUrl: string): Flags {
  return {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
  };
}

function apiServerFlags(info: ControlPlaneInfo, controllers: boolean): Flags {
  const file = (name: string): string => join(info.folder, name);
  return {
    'etcd-servers': info.etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': new URL(info.url).port,
    'endpoint-reconciler-type': 'none',
    // A webhook or aggregated API behind a Service is then dialled on loopback too.
    'service-cluster-ip-range': '127.96.0.0/16',
    'kubelet-preferred-address-types': 'InternalIP',
    'tls-cert-file': file('server.crt'),
    'tls-private-key-file': file('server.key'),
    'client-ca-file': info.authority.certFile,
    'token-auth-file': file('tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-account-issuer': info.url,
    'service-account-key-file': file('accounts.key'),
    'service-account-signing-key-file': file('accounts.key'),
    'allow-privileged': true,
    // Nothing would lift a new Node's taint, and only the controllers make the default service accounts.
    'disable-admission-plugins': controllers ? 'TaintNodesByCondition' : 'TaintNodesByCondition,ServiceAccount',
    'audit-policy-file': file('audit-policy.json'),
    'audit-log-path': info.auditFile,
    'audit-log-maxsize': 2000,
    profiling: false,
  };
}

function controllerFlags({ folder, authority }: ControlPlaneInfo): Flags {
  return {
    kubeconfig: join(folder, 'controllers.kubeconfig'),
    'secure-port': 0,
    'leader-elect': false,
    'kube-api-qps': 1000,
    'kube-api-burst': 2000,
    'root-ca-file': authority.certFile,
    'service-account-private-key-file': join(folder, 'accounts.key'),
    // The stand-in kubelet sends no heartbeats.
    controllers: '*,-node-lifecycle-controller,-taint-eviction-controller',
    'flex-volume-plugin-dir': join(folder, 'volume-plugins'),
  };
}

/** What older releases need. Before 1.24 both programs have a port without TLS, and one opens it on every address. */
function olderFlags(minor = Number.POSITIVE_INFINITY): { apiServer: Flags; controllers: Flags } {
  const names: Flags = minor < 29 ? { controllers: '*,-nodelifecycle' } : {};
  if (minor >= 24) return { apiServer: {}, controllers: names };
  return { apiServer: { 'insecure-port': 0 }, controllers: { ...names, port: 0 } };
}

async function grantAdministrators(api: Api): Promise<void> {
  await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: ADMINS_NAMESPACE } });
  await api.apply({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'testbed-administrators' },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: `system:serviceaccounts:${ADMINS_NAMESPACE}` }],
  });
}

/** A real etcd, kube-apiserver and kube-controller-manager on loopback. They end with this process at the latest. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const { controllers = true, minor } = options;
  const older = olderFlags(minor);
  const scratch = scratchFolder('tazuna-plane-', { inMemory: true });
  const daemons = new Map<string, Daemon>();
  const stopDaemons = async (): Promise<void> => {
    await Promise.all([...daemons.values()].map((daemon) => daemon.stop()));
    await scratch.remove();
  };
  const launch = (name: string, flags: Flags): void => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const program = toolPath(name, minor === undefined || name === 'etcd' ? 'main' : `kubernetes-1.${minor}`);
    daemons.set(name, startDaemon(program, args, join(scratch.path, `${name}.log`)));
  };

  try {
    const info = await writeCredentials(scratch.path);
    const api = new Api(info, info.tokens.admin);
    const served = (path: string): Promise<unknown> => {
      const probe = (): Promise<unknown> => {
        for (const daemon of daemons.values()) daemon.assertRunning();
        return api.request('GET', path).catch(() => false);
      };
      return eventually(`the control plane to serve ${path}`, probe, START_DEADLINE_MS);
    };
    const startApiServer = async (): Promise<void> => {
      launch('kube-apiserver', { ...apiServerFlags(info, controllers), ...older.apiServer, ...options.apiServerFlags });
      await served('/readyz');
      await served('/api/v1/namespaces/default');
    };

    launch('etcd', etcdFlags(info, `http://127.0.0.1:${await freePort()}`));
    await startApiServer();
    if (controllers) launch('kube-controller-manager', { ...controllerFlags(info), ...older.controllers });
    await grantAdministrators(api);
    if (controllers) await served('/api/v1/namespaces/default/serviceaccounts/default');
    return {
      info,
      api,
      async restartApiServer(whileDown) {
        await daemons.get('kube-apiserver')?.stop();
        await whileDown?.();
        await startApiServer();
      },
      async stop() {
        api.close();
        await stopDaemons();
      },
    };
  } catch (error) {
    await stopDaemons();
    throw error;
  }
}

/** Runs the real kubectl as `admin`, and returns what it prints. */
export function kubectl(info: ControlPlaneInfo, args: string[], input?: string): Promise<string> {
  const flags = [`--kubeconfig=${info.kubeconfig}`, `--cache-dir=${join(info.folder, 'kubectl-cache')}`];
  return run(toolPath('kubectl'), [...flags, ...args], { input });
}
