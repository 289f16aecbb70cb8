export interface Endpoint {
  url: string;
  /** The authority of the server's certificate, in PEM. */
  ca: string;
}

export interface KubeconfigOptions {
  /** Default: `testbed`. */
  context?: string;
  namespace?: string;
  /** Another address for the same cluster, such as a fault proxy's. */
  server?: string;
  /** The `user` entry: `{ token }`, `{ exec }`, client certificate data and so on. */
  user: Record<string, unknown>;
}

export function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

/** A kubeconfig with one context, which is current. */
export function kubeconfigText(endpoint: Endpoint, options: KubeconfigOptions): string {
  const { context: name = 'testbed', namespace, server = endpoint.url, user } = options;
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': base64(endpoint.ca) } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  return JSON.stringify(config, undefined, 2);
}
