import type { JsonMap } from '../base/json.ts';
import type { HelmfileRelease, SyncHook } from './helmfile-release.ts';
import type { KubeObject, ObjectId } from './object.ts';

export interface ReleaseName {
  name: string;
  namespace: string;
}

/** What Helm's release record needs besides the objects. It contains no decrypted value. */
export interface ChartRelease extends ReleaseName {
  /** Chart.yaml. */
  metadata: JsonMap;
  /** The values that the user supplied. */
  values: JsonMap;
  /** values.yaml. `helm upgrade --reuse-values` takes the defaults from the record, not from the chart. */
  defaults?: JsonMap;
}

/** What a chart sees as `.Release.IsUpgrade` and `.Release.Revision`. */
export interface ReleaseValues {
  isUpgrade: boolean;
  revision: number;
  /** By key: the values of a helmfile's releases. One that is missing gets those above. */
  releases?: Record<string, Omit<ReleaseValues, 'releases'>>;
}

export interface RenderedObject {
  /** Has no `stringData`, no repeated list key, and no null that means "not set". Its namespace is as the source gave it. */
  object: KubeObject;
  /** Where it goes if its kind is namespaced and it names no namespace. */
  defaultNamespace?: string;
  /** The Helm release that rendered it. */
  release?: ReleaseName;
  /** From a chart's `crds/` folder: never deleted, and no part of the release record. */
  fromCrdsFolder?: boolean;
  /** The object rendered at revision 1, which is what the review compares. Absent if the revision has no effect. */
  atFirstRevision?: KubeObject;
  /** By path: the fields that `--image NAME=REF` set. `given` is that flag, unless an earlier run had it. */
  overriddenImages?: Record<string, { name: string; sourceValue: string; given?: string }>;
}

export interface Rendered {
  objects: RenderedObject[];
  /** Namespaces to create when they are missing. They are never updated or deleted. */
  createNamespaces: string[];
  /** Set for `type: helm`. */
  chart?: ChartRelease;
  /** Set for a helmfile: the releases that it deploys, and the keys of those that its selectors leave out. */
  releases?: HelmfileRelease[];
  leftOut?: string[];
  /** The selected releases that have `installed: false`. */
  switchedOff?: ReleaseName[];
  syncHooks?: SyncHook[];
  /** In a preview: the namespaces that the source gives its releases, which were rendered for another. */
  declaredNamespaces?: string[];
  /** What was fetched, for the plan to show: an artifact's digest, a chart's version. */
  origin?: string;
  /** A GenesisSecret's `stdout` output, which only `apply` prints. */
  stdout?: string;
  warnings: string[];
  /** Values and env files that SOPS encrypted. Listed because a template may use one and leave no ciphertext. */
  encryptedFiles?: string[];
  /** Whether a chart reads `.Capabilities.APIVersions`, so that a CRD of the same run may change the result. */
  seesApiVersions?: boolean;
  /** Whether a chart reads `.Release.IsUpgrade` or `.Release.IsInstall`. */
  seesUpgrade?: boolean;
  /** Whether a chart reads `.Release.Revision`, and is given the true one. */
  seesRevision?: boolean;
  /** Renders the same source with other release values. */
  withValues?: (values: ReleaseValues) => Promise<Rendered>;
  /** Renders once more, to find fields that differ each time. Absent where the source cannot vary. */
  again?: () => Promise<RenderedObject[]>;
}

/** Formatted field paths by object. */
export type PathsByObject = Record<ObjectId, string[]>;
