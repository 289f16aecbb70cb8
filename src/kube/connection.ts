import type { Target } from '../contract/documents.ts';
import type { Cluster, Discovery } from './cluster.ts';
import type { KubeContext } from './kubeconfig/context.ts';

export interface Connection {
  kubeContext: KubeContext;
  cluster: Cluster;
  discovery: Discovery;
  target: Target;
  /** The server's version, which is read once. */
  version(): Promise<string>;
}
