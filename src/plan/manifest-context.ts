import type { DesiredManifest } from '../desired/manifest.ts';
import type { KubeObject, ObjectId } from '../objects/object.ts';
import type { InventoryEntry } from '../state/records.ts';
import type { FindAutoscaler } from './changes/autoscalers.ts';
import type { LiveObjects } from './changes/live-objects.ts';
import type { PlanContext } from './plan.ts';

/** What the objects of one manifest are planned against. */
export interface ManifestContext extends PlanContext {
  desired: DesiredManifest;
  /** The field manager that the manifest writes as. */
  manager: string;
  live: LiveObjects;
  /** The namespaces that exist after this run's creates. */
  plannedNamespaces: ReadonlySet<string>;
  findAutoscaler: FindAutoscaler;
  recorded: ReadonlyMap<ObjectId, InventoryEntry>;
  /** Objects as last deployed successfully, and as attempted since. */
  previous: ReadonlyMap<ObjectId, KubeObject>;
  attempts: ReadonlyMap<ObjectId, KubeObject>[];
}
