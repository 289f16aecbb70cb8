import type { DesiredManifest } from '../desired/manifest.ts';
import type { Directives } from '../objects/annotations/directives.ts';
import type { KubeObject, ObjectId } from '../objects/object.ts';
import { ownerOf } from '../objects/ownership.ts';
import type { InventoryEntry } from '../state/records.ts';
import type { FindAutoscaler } from './changes/fields/autoscalers.ts';
import type { LiveObjects } from './changes/live-objects.ts';
import type { PlanContext } from './plan.ts';

/** Who else wants an object. */
export interface OtherOwners {
  /** Rendered by a manifest of this run. */
  rendered: ReadonlySet<ObjectId>;
  /** Listed in the state of a manifest that this run leaves alone. */
  listedElsewhere: ReadonlySet<ObjectId>;
  /** Rendered by a manifest that is suspended after a rollback. */
  suspended: ReadonlySet<ObjectId>;
  /** Rendered by the manifests that a filter left out, or why they could not be rendered. */
  renderedElsewhere(): Promise<ReadonlySet<ObjectId> | { error: string }>;
}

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
  /** The objects of the last successful revision, and of each failed one since. */
  previous: ReadonlyMap<ObjectId, KubeObject>;
  attempts: ReadonlyMap<ObjectId, KubeObject>[];
}

/** The object in the last successful revision, then in each failed one since. */
export function earlierSources(id: ObjectId, { previous, attempts }: ManifestContext): (KubeObject | undefined)[] {
  return [previous, ...attempts].map((objects) => objects.get(id));
}

/** Whether the live object has our ownership mark, or needs none. */
export function isOurs(live: KubeObject, { ownership }: Directives, { owner }: ManifestContext): boolean {
  return ownership === 'anyone' || ownerOf(live) === owner;
}
