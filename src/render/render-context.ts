import type { Log, SecretRegistry } from '../base/log.ts';
import type { Provider } from '../config/manifest.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ReleaseValues } from '../objects/rendered.ts';
import type { TerraformStates } from '../tfstate/states.ts';

export interface RenderCluster {
  /** A private kubeconfig with only this run's context, for the programs that a helmfile runs. */
  kubeconfigPath: string;
  version: string;
  /** `group/version` and `group/version/Kind`, served now. */
  apiVersions: string[];
  /** Serves Helm's `lookup` function. */
  reader: Pick<Cluster, 'discovery' | 'get' | 'list'>;
}

export interface RenderContext {
  /** The root file's directory. */
  directory: string;
  environment?: string;
  /** Set in a preview: the namespace for the charts of a helmfile or a kustomization, whatever those say. */
  namespace?: string;
  providers: Provider[];
  tfstates?: TerraformStates;
  /** Absent when rendering without a cluster. */
  cluster?: RenderCluster;
  /** The API versions of the CRDs that this run installs. Charts see them as already served. */
  plannedApiVersions: string[];
  /** Whether a release is being upgraded, for `.Release.IsUpgrade`. */
  isUpgrade: boolean;
  /** For `.Release.Revision`. The default is 1. */
  revision?: number;
  releases?: ReleaseValues['releases'];
  cache: 'use' | 'offline' | 'refresh';
  env: NodeJS.ProcessEnv;
  /** A private folder outside the checkout. It is removed when the run ends. */
  scratch: string;
  secrets: SecretRegistry;
  /** Await it before using a key or a provider, since a render may start before the cluster has passed the guard. */
  untilGuardPassed?(): Promise<void>;
  /** Collects the errors that the cluster view sends to Helm. Where Helm repeats one, none of its words is hidden. */
  refusals?: Set<string>;
  log: Log;
  signal: AbortSignal;
}
