// What a plan does to one object.

import type { Json } from '../base/json.ts';
import type { Note } from '../contract/documents.ts';
import type { KubeError } from '../kube/kube-error.ts';
import type { Directives } from '../objects/annotations/directives.ts';
import type { FieldPath } from '../objects/field-path.ts';
import type { KubeObject, ObjectId, ObjectRef } from '../objects/object.ts';
import type { InventoryEntry } from '../state/records.ts';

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
  /** Sent first, as a whole object, where an apply alone cannot reach the result. */
  replacement?: KubeObject;
  /** Moves the fields that the replacement sets to our apply entry, so that a later apply can remove them. */
  consolidates?: boolean;
}

/**
 * `approximate`: the result was computed locally. `unchecked`: the server first needs something that this run brings,
 * such as a CRD. An error fails the plan, unless an earlier write of the run may fix its cause.
 */
export type DryRun = 'passed' | 'approximate' | 'unchecked' | KubeError;

interface Common {
  id: ObjectId;
  /** Replaces `id` in fingerprints, where several hooks share the id or it contains the revision number. */
  reviewId?: string;
  /** Hooks of the manifest define the same object, so other changes have this `id` too. */
  sharesName?: boolean;
  ref: ObjectRef;
  /** The key of its release, in a helmfile. */
  release?: string;
  directives: Directives;
  /** The object in the last successful render. */
  previous?: KubeObject;
  /** Happens when the manifest deploys, but is no reason to deploy it: a hook's rerun, a random value. */
  passive: boolean;
  /** Says what data the change loses. */
  destructive?: string;
  facts: Fact[];
  notes: Note[];
}

interface Rendered extends Common {
  source: KubeObject;
  /** Its inventory entry until the write is confirmed. Absent for a namespace that is only created. */
  entry?: InventoryEntry;
}

interface Written extends Rendered {
  write: Write;
  /** What the object will look like. */
  preview: KubeObject;
  dryRun: DryRun;
  /** The field managers whose edits the write overwrites. */
  editors?: string[];
}

export interface Create extends Written {
  action: 'create';
  live?: undefined;
}

export interface Update extends Written {
  action: 'update';
  live: KubeObject;
  /** Another tool's fields become ours before the write. */
  takeover?: boolean;
  /** Set if the write copies live values. Builds it again after someone has edited the object. */
  rewrite?: (live: KubeObject) => Write | undefined;
}

export interface Recreate extends Written {
  action: 'recreate';
  live: KubeObject;
}

export interface Deletion extends Common {
  action: 'delete';
  live: KubeObject;
  source?: undefined;
  entry?: undefined;
  dryRun?: undefined;
}

export interface Unchanged extends Rendered {
  action: 'unchanged';
  live?: KubeObject;
  /** A write that is not sent, because it changes nothing or `--sync` skips it, and the result of its dry run. */
  write?: Write;
  dryRun?: DryRun;
}

export type WriteChange = Create | Update | Recreate;
export type RenderedChange = WriteChange | Unchanged;
export type Change = RenderedChange | Deletion;

export function isChange(change: Change): change is WriteChange | Deletion {
  return change.action !== 'unchanged';
}

export function isWrite(change: Change): change is WriteChange {
  return isChange(change) && change.action !== 'delete';
}

/** The error with which the server refused the dry run, if it did. */
export function rejectionOf({ dryRun }: { dryRun?: DryRun }): KubeError | undefined {
  return typeof dryRun === 'object' ? dryRun : undefined;
}
