import type { ObjectId } from '../objects/object.ts';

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
