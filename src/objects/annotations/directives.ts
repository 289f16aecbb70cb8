export type DeployType = 'install' | 'upgrade' | 'rollback' | 'delete';
export type Stage = 'pre' | 'main' | 'post';
export type DeletePolicy = 'before-creation' | 'before-creation-if-immutable' | 'succeeded' | 'failed';
type ResourcePolicy = 'skip-create' | 'skip-update' | 'skip-recreate' | 'skip-delete';
export type Propagation = 'Foreground' | 'Background' | 'Orphan';

/** An omitted field matches anything. */
export interface ObjectSelector {
  name?: string;
  namespace?: string;
  kind?: string;
  group?: string;
  version?: string;
}

export interface Dependency {
  annotation: string;
  state: 'present' | 'ready' | 'absent';
  selector: ObjectSelector;
}

export interface ExternalDependency {
  annotation: string;
  /** As kubectl takes it: `secret`, `certificates.v1.cert-manager.io`. */
  type: string;
  namespace?: string;
  name: string;
}

/** Patterns are RE2 sources that are known to compile. Every filter must pass. */
export interface LogFilter {
  skip: boolean;
  replicas: number;
  skipContainers: string[];
  onlyContainers?: string[];
  keep?: string;
  drop?: string;
  keepByContainer: Map<string, string>;
  dropByContainer: Map<string, string>;
}

export interface Tracking {
  blocking: boolean;
  ignoreFailure: boolean;
  /** Absent: the kind's default. */
  failuresAllowedPerReplica?: number;
  noActivityTimeoutMs: number;
  /** Whether the annotation gives that time, as opposed to the default. */
  hasNoActivityTimeout: boolean;
  probeGraceMsByContainer: Map<string, number>;
  showEvents: boolean;
  logs: LogFilter;
}

/** What an object's Nelm and Helm annotations ask for, with the defaults filled in. */
export interface Directives {
  hook: boolean;
  /** The stages in which each type of deploy handles the object. Empty for a chart's tests. */
  stages: Record<DeployType, Stage[]>;
  weight: number;
  deployDependencies: Dependency[];
  deleteDependencies: Dependency[];
  externalDependencies: ExternalDependency[];
  ownership: 'release' | 'anyone';
  deletePolicies: DeletePolicy[];
  resourcePolicies: ResourcePolicy[];
  /** The removals that leave the object in the cluster. Unlike `skip-delete`, this does not stop a delete policy. */
  keptOn: ('prune' | 'uninstall')[];
  propagation: Propagation;
  replicasOnCreation?: number;
  tracking: Tracking;
  /** Hide every value of the object. */
  sensitive: boolean;
  /** RFC 9535 queries that are known to parse. */
  sensitivePaths: string[];
}
