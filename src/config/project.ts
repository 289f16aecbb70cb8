import type { ClusterTest, Manifest, Provider } from '../model/manifest.ts';

/** The rules for the selected environment. Empty lists allow any cluster. */
export interface ContextGuard {
  patterns: string[];
  mode: 'or' | 'and';
  clusterUids: string[];
}

/** A valid tazuna.yaml, resolved for one environment. */
export interface Project {
  /** Absolute path of the root file, and its directory. */
  file: string;
  directory: string;
  name?: string;
  environment?: string;
  stateNamespace: string;
  guard: ContextGuard;
  /** Each is `Kind` or `Kind.group`. */
  protectedKinds: string[];
  providers: Provider[];
  manifests: Manifest[];
  tests: ClusterTest[];
}
