import type { Json } from '../base/json.ts';
import type { HeldChange, ManifestDocument, Note } from '../contract/documents.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import type { Cluster, Discovery } from '../kube/cluster.ts';
import type { DeployType } from '../objects/annotations/directives.ts';
import type { ObjectId } from '../objects/object.ts';
import type { InventoryEntry } from '../state/records.ts';
import { type Change, type Deletion, isChange, type WriteChange } from './change.ts';
import type { ReadAhead } from './changes/read-ahead.ts';
import type { ReleasePlan } from './release-plan.ts';
import type { ObjectWarning } from './server-warnings.ts';

export interface PlanOptions {
  /** Marks objects as ours: the state namespace, which no two projects or environments share. */
  owner: string;
  sync: boolean;
  prune: boolean;
  forceAdoption: boolean;
  protectedKinds: string[];
  /** A namespace that the run creates before its first write, although nothing renders it. */
  providedNamespace?: string;
  /** Compare locally where the identity may not dry-run. Not for an apply, which would then fail halfway. */
  allowApproximate: boolean;
}

export interface PlanContext extends PlanOptions {
  cluster: Cluster;
  discovery: Discovery;
  readAhead?: ReadAhead;
}

export interface ManifestPlan {
  desired: DesiredManifest;
  status: ManifestDocument['status'];
  /** That of `desired`, except that taking objects over makes an install an upgrade. */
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
  releases?: ReleasePlan[];
  held: HeldChange[];
  /** The objects of the components that the upgrade policy does not select. */
  unselected?: ReadonlySet<ObjectId>;
  upgradeBaseline?: Json;
  notes: Note[];
  /** What the server said in the dry runs of the manifest's writes. */
  serverWarnings?: ObjectWarning[];
}

export function changesOf(manifest: ManifestPlan): (WriteChange | Deletion)[] {
  return [...manifest.objects, ...manifest.deletions].filter(isChange);
}

/** A plan that does nothing to the manifest. */
export function emptyPlan(desired: DesiredManifest, status: ManifestPlan['status']): ManifestPlan {
  const lists = { objects: [], deletions: [], carried: [], released: [], held: [], notes: [] };
  return { ...lists, desired, status, deployType: desired.deployType, needsRecording: false };
}
