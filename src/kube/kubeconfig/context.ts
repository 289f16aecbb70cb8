import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { delimiter, join } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import { stringifyJson } from '../../base/json.ts';
import { type ClusterEntry, type KubeconfigFile, readKubeconfigFile, type UserEntry } from './file.ts';

export type Environment = Record<string, string | undefined>;

/** One context, resolved once, so that the guard, the engine and every renderer mean the same cluster. */
export interface KubeContext {
  readonly name: string;
  /** The names of all the kubeconfig's contexts, for messages. */
  readonly siblings?: string[];
  /** The context's default namespace. */
  readonly namespace?: string;
  readonly server: URL;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  /** What credential plugins run with, and where proxy settings come from. */
  readonly env: Environment;
  /** Writes a private kubeconfig that holds this context alone, and returns its path. */
  writeKubeconfig(folder: string): Promise<string>;
}

interface ContextRequest {
  kubeconfig?: string | undefined;
  context?: string | undefined;
  env: Environment;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Chooses the context as kubectl does, except that there is no default server. Makes no request. */
export async function resolveContext(request: ContextRequest): Promise<KubeContext> {
  const { env } = request;
  const files = await readFiles(request);
  const contexts = files.flatMap((file) => file.contexts ?? []);
  if (contexts.length === 0) return inCluster(request);

  const siblings = [...new Set(contexts.map(({ name }) => name))];
  const choices = `Choose one with --context: ${siblings.join(', ')}.`;
  const name = request.context || files.find((file) => file['current-context'])?.['current-context'];
  if (!name) throw new TazunaError('config', 'The kubeconfig has no current context.', { remedy: choices });
  const context = named(contexts, name)?.context;
  if (!context) throw new TazunaError('config', `The kubeconfig has no context "${name}".`, { remedy: choices });

  const clusters = files.flatMap((file) => file.clusters ?? []);
  const users = files.flatMap((file) => file.users ?? []);
  const cluster = named(clusters, context.cluster)?.cluster;
  const user = named(users, context.user);
  if (!cluster) throw danglingReference(name, `cluster "${context.cluster ?? ''}"`);
  // An http:// server is sent no credentials, so it needs no user.
  if (context.user && !user && serverOf(name, cluster).protocol === 'https:')
    throw danglingReference(name, `user "${context.user}"`);
  return contextOf({ name, siblings, cluster, user: user?.user ?? {}, env }, context.namespace ?? undefined);
}

/** Where several files have an entry of this name, the first one wins, whole. */
function named<Entry extends { name: string }>(entries: Entry[], name: string | null | undefined): Entry | undefined {
  return entries.find((entry) => entry.name === (name ?? ''));
}

function danglingReference(context: string, target: string): TazunaError {
  return new TazunaError('config', `Context "${context}" names the ${target}, which the kubeconfig lacks.`, {
    remedy: 'Add it, or list the file that has it in KUBECONFIG.',
  });
}

async function readFiles({ kubeconfig, env }: ContextRequest): Promise<KubeconfigFile[]> {
  const files = await Promise.all((kubeconfig ? [kubeconfig] : defaultPaths(env)).map(readKubeconfigFile));
  if (kubeconfig && !files[0]) {
    throw new TazunaError('config', `The kubeconfig ${kubeconfig} does not exist.`, {
      remedy: 'Correct the path, or leave out --kubeconfig to use KUBECONFIG or ~/.kube/config.',
    });
  }
  return files.filter((file) => file !== undefined);
}

function defaultPaths(env: Environment): string[] {
  if (env.KUBECONFIG) return env.KUBECONFIG.split(delimiter).filter(Boolean);
  const home = env.HOME || env.USERPROFILE;
  return home ? [join(home, '.kube', 'config')] : [];
}

function inCluster({ kubeconfig, context, env }: ContextRequest): KubeContext {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(SERVICE_ACCOUNT, 'token');
  // If a kubeconfig or context was given but is missing, fail: a runner in a pod must not deploy to its own cluster.
  const meantAnother = kubeconfig || env.KUBECONFIG || (context && context !== 'in-cluster');
  if (meantAnother || !host || !port || !existsSync(tokenFile)) {
    const searched = (kubeconfig ? [kubeconfig] : defaultPaths(env))
      .map((path) => (existsSync(path) ? path : `${path} (no such file)`))
      .join(', ');
    throw new TazunaError('no-cluster', `No cluster is configured${searched && `: no context in ${searched}`}.`, {
      remedy: 'Pass a kubeconfig, or set KUBECONFIG.',
    });
  }
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const cluster = { server, 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt') };
  return contextOf({ name: 'in-cluster', cluster, user: { tokenFile }, env });
}

/** kubectl takes a bare `host:port` to be http://. Beside TLS settings that is surely a mistake, so it is refused. */
function serverOf(context: string, cluster: ClusterEntry): URL {
  const server = cluster.server ?? '';
  const meansTls =
    cluster['certificate-authority'] || cluster['certificate-authority-data'] || cluster['insecure-skip-tls-verify'];
  const address = /^[^/]+\/?$/.test(server) && !meansTls ? `http://${server}` : server;
  if (/^https?:\/\/[^\s/]\S*$/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new TazunaError('config', `The cluster of context "${context}" has no valid server.`, {
    remedy: 'Set its `server` to a URL such as https://api.example.com:6443.',
  });
}

function contextOf(parts: Omit<KubeContext, 'server' | 'writeKubeconfig'>, namespace?: string): KubeContext {
  const { name, cluster, user } = parts;
  return {
    ...parts,
    namespace,
    server: serverOf(name, cluster),
    async writeKubeconfig(folder: string): Promise<string> {
      const path = join(folder, 'kubeconfig');
      const config = {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': name,
        contexts: [{ name, context: { cluster: name, user: name, namespace } }],
        clusters: [{ name, cluster }],
        users: [{ name, user }],
      };
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(path, stringifyJson(config), { mode: 0o600 });
      return path;
    },
  };
}
