import type { Json } from '../base/json.ts';
import type { ChangeAction, HeldChange, ManifestDocument, Note } from '../contract/documents.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import type { Cluster, Discovery } from '../kube/cluster.ts';
import type { KubeError } from '../kube/kube-error.ts';
import type { DeployType, Directives } from '../objects/annotations/directives.ts';
import type { FieldPath } from '../objects/field-path.ts';
import type { KubeObject, ObjectId, ObjectRef } from '../objects/object.ts';
import type { InventoryEntry } from '../state/records.ts';

export interface PlanOptions {
  /** Marks objects as ours: the state namespace, which no two projects or environments share. */
  owner: string;
  sync: boolean;
  prune: boolean;
  forceAdoption: boolean;
  protectedKinds: string[];
  /** Compare locally where the identity may not dry-run. An apply by that identity would fail halfway. */
  allowApproximate: boolean;
}

export interface PlanContext extends PlanOptions {
  cluster: Cluster;
  discovery: Discovery;
}

/** One thing that a reviewer agrees to. It comes from sources and live objects, never from a dry run. */
export interface Fact {
  kind: 'sets' | 'removes' | 'reorders' | 'reverts' | 'restores' | 'runs' | 'deletes';
  path: FieldPath;
  /** Absent where the path alone is reviewed. */
  value?: Json;
}

export interface Write {
  /** Sent by server-side apply. */
  body: KubeObject;
  /** Written whole first, where an apply cannot reach the result. */
  replacement?: KubeObject;
  /** The fields that the replacement sets join those that we apply, so that a later apply can remove them. */
  consolidates?: boolean;
}

export interface Change {
  id: ObjectId;
  /** Stands for `id` in fingerprints, where that is shared by several hooks or derives from the revision. */
  reviewId?: string;
  /** Hooks of the manifest define the same object, so other plans with this `id` may be written before or after. */
  sharesName?: boolean;
  ref: ObjectRef;
  directives: Directives;
  action: ChangeAction | 'unchanged';
  /** Happens when the manifest deploys, but is no reason to deploy it: a hook's rerun, a random value. */
  passive: boolean;
  /** The object in this render, and in the last successful one. */
  source?: KubeObject;
  previous?: KubeObject;
  live?: KubeObject;
  /** What the object will look like. */
  preview?: KubeObject;
  write?: Write;
  /** For a write that holds live values: makes it again from the object as it is by then. */
  rewrite?: (live: KubeObject) => Write | undefined;
  /** Another tool's fields become ours before the write. */
  takeover?: boolean;
  /** The server could not check the write, because it needs something that this run brings. */
  unchecked?: boolean;
  /** Why the dry run failed. The plan fails, unless an earlier operation may cure it. */
  rejection?: KubeError;
  /** Its inventory entry until the write is confirmed. Absent for a namespace that is only created. */
  entry?: InventoryEntry;
  destructive?: string;
  /** The managers whose edits the write overwrites. */
  editors?: string[];
  facts: Fact[];
  notes: Note[];
}

export interface ManifestPlan {
  desired: DesiredManifest;
  status: ManifestDocument['status'];
  /** The intent's, except that taking objects over makes an install an upgrade. */
  deployType: DeployType;
  /** The objects that this type of deploy handles. */
  objects: Change[];
  deletions: Change[];
  /** The inventory's other entries. All stay listed until the end of the run. */
  carried: InventoryEntry[];
  /** Those of `carried` that leave the inventory without being deleted. */
  released: ObjectId[];
  /** Nothing deploys, but the state is out of date. */
  needsRecording: boolean;
  held: HeldChange[];
  /** The objects of the components that the upgrade policy does not select. */
  unselected?: ReadonlySet<ObjectId>;
  upgradeBaseline?: Json;
  notes: Note[];
}

export function isChange(object: Change): object is Change & { action: ChangeAction } {
  return object.action !== 'unchanged';
}

export function isCheckedByServer({ unchecked, notes }: Change): boolean {
  return !unchecked && !notes.some(({ topic }) => topic === 'approximate');
}

export function changesOf(manifest: ManifestPlan): (Change & { action: ChangeAction })[] {
  return [...manifest.objects, ...manifest.deletions].filter(isChange);
}
