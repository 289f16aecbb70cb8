// The one place where a run deletes a deployed object.

import { TazunaError } from '../base/errors.ts';
import type { DeletionCause } from '../contract/documents.ts';
import { failedWith } from '../kube/kube-error.ts';
import { describeRef, type KubeObject, type ObjectId } from '../objects/object.ts';
import type { Change } from '../plan/change.ts';
import type { ManifestPlan } from '../plan/plan.ts';
import { deletionCausesOf } from '../plan/prune/deletion-causes.ts';
import { deleteObject, type WriteContext } from './write-object.ts';

/** These deletions follow a write, so they delete whichever object was written to. */
const AFTER_WRITE: DeletionCause[] = ['next-stage', 'succeeded', 'uninstall', 'failed'];

interface Deletion {
  object: Change;
  manifest: ManifestPlan;
  cause: DeletionCause;
  /** The object as this run wrote it, or else as the plan saw it. */
  target: KubeObject | undefined;
}

export class Deleter {
  readonly #deletedUids = new Set<string>();
  /** The objects that this run has begun to write. Two manifests may share one. */
  readonly #writing = new Set<ObjectId>();

  /** Throws if the plan does not list the deletion. Deletes by UID, so it never hits another object of that name. */
  async delete({ object, manifest, cause, target }: Deletion, context: WriteContext): Promise<void> {
    if (!deletionCausesOf(object, manifest).includes(cause)) {
      throw new Error(`the plan does not list the deletion of ${describeRef(object.ref)} (${cause})`);
    }
    const uid = target?.metadata.uid;
    if (uid === undefined || this.#deletedUids.has(uid)) return;
    await deleteObject(object, uid, context);
    this.#deletedUids.add(uid);
  }

  /**
   * Throws if someone created the object after the plan was made and this run would delete it later. The check for
   * destructive changes has not seen that object.
   */
  async checkBeforeWrite(object: Change, manifest: ManifestPlan, { cluster }: WriteContext): Promise<void> {
    const { id, ref, live, dryRun } = object;
    const isDeletedLater =
      object.sharesName || deletionCausesOf(object, manifest).some((cause) => AFTER_WRITE.includes(cause));
    if (!isDeletedLater) return;
    const current = await cluster.get(ref).catch((error: unknown) => {
      // The server may not serve a kind yet whose CRD this run has just written. No such object exists then.
      if (dryRun === 'unchecked' && failedWith(error, 'unknown-type')) return undefined;
      throw error;
    });
    if (current && current.metadata.uid !== live?.metadata.uid && !this.#writing.has(id)) {
      const message = `${describeRef(ref)} was created by someone else after it was planned, and this run would delete it`;
      throw new TazunaError('apply', message, { remedy: 'Run the command again, to plan with that object.' });
    }
    this.#writing.add(id);
  }
}
