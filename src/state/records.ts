import type { Json } from '../base/json.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import type { Origin } from '../contract/origin.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import type { ObjectRef } from '../objects/object.ts';
import type { ChartRelease, PathsByObject, ReleaseValues, RenderedObject } from '../objects/rendered.ts';

/** An object that we wrote, or are about to. It stays listed until its deletion is confirmed. */
export interface InventoryEntry extends ObjectRef {
  /** Absent until a write is confirmed. */
  uid?: string;
  /** Hashes of what was sent, and of the live fields that we owned afterwards. */
  sentHash?: string;
  liveHash?: string;
  /** The paths that kept their live value, and so may differ from every revision. */
  keptPaths?: string[];
  /** The paths whose change the server accepted and did not make. Each plan checks them again. */
  ignoredPaths?: string[];
  /** Its lifecycle annotations, so that deleting it needs no render. */
  annotations?: Record<string, string>;
  /** A Job that was seen to succeed with this `sentHash`. */
  completed?: boolean;
  /** Dropped by the source and kept by the upgrade policy: never pruned, but destroyed. */
  retained?: boolean;
  /** It existed before it was first listed here, so no rollback deletes it. */
  adopted?: boolean;
  /** Listed by another tool's state and not rendered since: reported, never pruned. */
  imported?: boolean;
  /** The name under which it is reviewed, if its name derives from `.Release.Revision`. */
  nameAtFirstRevision?: string;
}

export interface ImageOverride {
  name: string;
  ref: string;
  /** The source's own values when it was set. The override lapses when they change. */
  sourceValues: string[];
}

/** What a revision deployed: enough to roll back to it without rendering. */
export interface RevisionContent {
  /** With namespaces resolved and image overrides applied. A component that was not selected is as it was before. */
  objects: RenderedObject[];
  /** Of the render before image overrides, without its unstable fields. */
  sourceHash: string;
  createNamespaces: string[];
  chart?: ChartRelease;
  origin?: string;
  /** What it was rendered with, if a chart reads them. */
  releaseValues?: ReleaseValues;
  images: ImageOverride[];
  unstablePaths: PathsByObject;
  /** By object: a hash of the text around the random parts of its unstable fields. */
  steadyHashes?: Record<string, string>;
  /** Where values from providers and encrypted files landed, and those values. */
  secretPaths: PathsByObject;
  secretValues: string[];
  /** The upgrade policy that was in force, as plain data. */
  upgradePolicy?: Json;
}

export interface Revision {
  number: number;
  status: 'pending' | 'succeeded' | 'failed';
  type: DeployType;
  /** RFC 3339. */
  startedAt: string;
  commit?: string;
  actor?: string;
  /** Why the gates were skipped. */
  overrideReason?: string;
  /** Such as `rollback to 3`, or why it failed. */
  description?: string;
  /** Names the stored `RevisionContent`. */
  content: string;
}

/** All that is known of one manifest. */
export interface ManifestRecord {
  name: string;
  type: ManifestType;
  project?: string;
  environment?: string;
  /** The file that applied it. Absent in older state, until the next apply. */
  origin?: Origin;
  /** The manifests that it followed when last applied, so that it can be removed in order once the file forgets it. */
  dependsOn: string[];
  /** Oldest first. */
  revisions: Revision[];
  inventory: InventoryEntry[];
  /** After a rollback: the hash of the source that `--sync` must not deploy again. */
  heldSource?: string;
  /** An uninstall has begun to delete, so the hooks that come before that have run. */
  uninstalling?: boolean;
  /** The upgrade policy's memory. Its format is versioned by its owner. */
  upgradeBaseline?: Json;
  /** The last revision number written to, or imported from, Helm's release record. */
  helmRevision?: number;
}

/** What belongs to the whole state namespace. */
export interface ProjectRecord {
  /** By manifest: the commit of the last run that selected it and succeeded as a whole. */
  deployedCommits: Record<string, string>;
  /** By manifest: the commit of a later run that began to change it, and has not succeeded. */
  unfinishedCommits?: Record<string, string>;
  /** The plan that a `--plan-digest` run accepted, so that the same digest can finish it. */
  accepted?: { digest: string; fingerprints: string[] };
}
