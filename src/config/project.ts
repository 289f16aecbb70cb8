import type { AfterGraph } from '../contract/environments.ts';
import type { HealthCheck } from '../objects/health/readiness.ts';
import type { TerraformStates } from '../tfstate/states.ts';
import type { Freeze } from './freeze/freeze.ts';
import type { ClusterTest, Manifest, Provider } from './manifest.ts';
import type { Policy } from './policy.ts';
import type { Preview } from './preview.ts';

/** The rules for the selected environment. Empty lists allow any cluster. */
export interface ContextGuard {
  patterns: string[];
  mode: 'or' | 'and';
  clusterUids: string[];
}

/** A file without `spec.manifests`: empty, all comments, or cut short. One that says `manifests: []` is not blank. */
export interface BlankFile {
  /** The path that messages show. */
  name: string;
  /** Its path from the root file's directory. Absent for the root file. */
  include?: string;
}

/** The selected environment's part in a rollout. */
export interface Stage {
  context?: string;
  soakMs: number;
  /** Of all the file's environments. */
  graph: AfterGraph;
}

/** A valid tazuna.yaml, resolved for one environment. */
export interface Project {
  /** Absolute path of the root file, and its directory. */
  file: string;
  directory: string;
  name?: string;
  /** Former locations of the file, whose manifests in state are this project's. */
  movedFrom: string[];
  environment?: string;
  stateNamespace: string;
  guard: ContextGuard;
  /** Absent unless an environment is selected, and any has `context`, `after` or `soak`. */
  stage?: Stage;
  /** Set if the environment is one of previews. Its namespace is then the state namespace. */
  preview?: Preview;
  /** Each is `Kind` or `Kind.group`. */
  protectedKinds: string[];
  healthChecks: HealthCheck[];
  preflight: 'warn' | 'deny' | 'off';
  policies: Policy[];
  freezes: Freeze[];
  providers: Provider[];
  /** Absent if the file declares none. */
  tfstates?: TerraformStates;
  manifests: Manifest[];
  /** The included file that lists each manifest, by name. Undefined for a manifest of the root file. */
  includes: ReadonlyMap<string, string | undefined>;
  blankFiles: BlankFile[];
  tests: ClusterTest[];
}

/** If no manifest uses `dependsOn`, each depends on all that are declared before it. */
export function dependenciesOf({ manifests }: Project, name: string): string[] {
  const index = manifests.findIndex((manifest) => manifest.name === name);
  if (manifests.some(({ dependsOn }) => dependsOn.length > 0)) return manifests[index]?.dependsOn ?? [];
  return manifests.slice(0, Math.max(index, 0)).map((manifest) => manifest.name);
}
