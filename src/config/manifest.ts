import type { TazunaError } from '../base/errors.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import type { FieldPath } from '../objects/field-path.ts';
import type { TypeRef } from '../objects/object.ts';

export type HelmfileVar =
  | { from: 'env'; env: string }
  | { from: 'static'; value: string | string[] | Record<string, string> }
  | { from: 'op'; key: 'id' | 'label'; vault: string; item: string; field: string }
  | { from: 'tfstate'; source: string; address: string };

export interface KustomizeOptions {
  defaultNamespace?: string;
  enableHelm?: boolean;
  enablePlugins?: boolean;
  loadRestrictor?: 'rootOnly' | 'none';
}

export interface YamlOptions {
  defaultNamespace?: string;
}

export interface HelmfileOptions {
  vars: Record<string, HelmfileVar>;
  includeCRDs: boolean;
  defaultNamespace?: string;
  /** As written: relative to the helmfile's directory, or absolute. */
  extraValueFiles: string[];
  kubeVersion?: string;
  /** False drops Helm hooks from the render. */
  hooks: boolean;
  /** Replaces the run's environment as helmfile's `--environment`. */
  environment?: string;
  selectors?: string[];
  /** Whether `presync` and `postsync` commands run. */
  syncHooks?: boolean;
}

export interface HelmOptions {
  /** A local chart's absolute path, or a remote chart. */
  chart: { path: string } | { name: string; repo?: string; version?: string };
  releaseName: string;
  namespace: string;
  /** In a preview, whose namespace has replaced it: the one that the file names. */
  declaredNamespace?: string;
  values: Record<string, unknown>;
  /** Absolute paths. */
  valuesFiles: string[];
  secretValuesFiles: string[];
}

export interface OrasOptions {
  reference: string;
  target?: string;
  plainHTTP: boolean;
  insecureSkipVerify: boolean;
  auth?: { username: string; password: string };
  delegate: { type: 'kustomize'; options: KustomizeOptions } | { type: 'helmfile'; options: HelmfileOptions };
}

/** Where a manifest's objects come from. Every `path` is absolute. */
export type Source =
  | { type: 'kustomize'; path: string; options: KustomizeOptions }
  | { type: 'helmfile'; path: string; options: HelmfileOptions }
  | { type: 'helm'; options: HelmOptions }
  | { type: 'oras'; options: OrasOptions }
  | { type: 'genesissecret'; path: string }
  | { type: 'yaml'; path: string; options: YamlOptions };

export type Provider =
  | { name: string; type: 'onepassword' }
  | { name: string; type: 'envfile'; path: string }
  | { name: string; type: 'sops'; path: string }
  | { name: string; type: 'tfstate'; source: string };

export type TestCheck = { type: 'WaitUntil'; condition: string } | { type: 'ExistNonExist'; shouldExist: boolean };

export interface ClusterTest {
  check: TestCheck;
  resource: TypeRef;
  namespace?: string;
  name: string;
  /** Absent: the run's timeout. */
  timeoutMs?: number;
  intervalMs: number;
  minConsecutiveSuccesses: number;
  /** 0: failures never end the test before its timeout. */
  minConsecutiveFailures: number;
}

/** Fields that keep their live value. An omitted `name` or `namespace` matches any. */
export interface IgnoreRule {
  kind: string;
  namespace?: string;
  name?: string;
  paths: FieldPath[];
}

/** One entry of `spec.manifests`, after includes, with the defaults filled in. */
export interface Manifest {
  name: string;
  description: string;
  source: Source;
  tags: string[];
  dependsOn: string[];
  tests: ClusterTest[];
  /** When readiness is awaited: before the manifest counts as finished, at the end of the run, or not at all. */
  wait: 'inline' | 'deferred' | 'never';
  timeoutMs?: number;
  ignoreFields: IgnoreRule[];
  upgradePolicy?: UpgradePolicy;
  /** The values of placeholders in the rendered objects, by name. */
  substitute?: Record<string, string>;
  /** Follow Flux's and Argo CD's annotations for skip, force, waves and hooks. */
  gitopsAnnotations?: boolean;
  /** Why it cannot be rendered: some fields hold a stand-in for a value from a Terraform state. */
  unread?: TazunaError;
}
