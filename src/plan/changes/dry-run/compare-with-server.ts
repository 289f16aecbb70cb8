// Turns a write into a create, a recreate or an update, by asking the server for a dry run.

import { jsonEqual } from '../../../base/json.ts';
import { info, warning } from '../../../contract/notes.ts';
import type { KubeError } from '../../../kube/kube-error.ts';
import { appliedFields } from '../../../objects/managed-fields.ts';
import { type KubeObject, type ObjectRef, withoutServerFields } from '../../../objects/object.ts';
import type { Create, Recreate, Unchanged, Update } from '../../change.ts';
import type { ManifestContext } from '../../manifest-context.ts';
import { liveHashOf } from '../fields/comparison.ts';
import { approximateApply } from '../merge/approximate-apply.ts';
import { noteDiscardedFields } from './ignored-changes.ts';
import { dryRunRecreate, dryRunWrite } from './requests.ts';

/** A rendered object whose action is not decided yet. */
type Undecided = Omit<Unchanged, 'action'>;
/** An update before its dry run. */
export type ProposedUpdate = Omit<Update, 'action' | 'preview' | 'dryRun'>;
/** An update after its dry run, which may show that it changes nothing. */
export type ComparedUpdate = Omit<Update, 'action'> & { action: 'update' | 'unchanged' };

/** How often to read an object that keeps changing during its dry run. */
const MAX_READS = 4;

export function differs(a: KubeObject, b: KubeObject): boolean {
  return !jsonEqual(withoutServerFields(a), withoutServerFields(b));
}

export function notChecked<T extends Undecided>(change: T, reason: string): T {
  const note = info('not-checked', `Not checked by the server: ${reason}.`);
  return { ...change, dryRun: 'unchecked', notes: [...change.notes, note] };
}

/** Records a failed dry run. An identity that may not dry-run keeps the local result, if the command allows that. */
function rejected<T extends Create | ComparedUpdate>(change: T, rejection: KubeError, context: ManifestContext): T {
  if (rejection.failure !== 'forbidden' || !context.allowApproximate) {
    return { ...change, action: change.live ? 'update' : 'create', dryRun: rejection };
  }
  const message = `Approximate: compared locally, without the server's defaults and checks. ${rejection.message}`;
  return { ...change, dryRun: 'approximate', notes: [...change.notes, warning('approximate', message)] };
}

/** Says what this run has to create before the server can check a new object. */
function missingPrerequisite(ref: ObjectRef, context: ManifestContext): string | undefined {
  const { namespace = '' } = ref;
  const isComing = context.live.missingNamespaces.has(namespace) && context.plannedNamespaces.has(namespace);
  if (isComing) return `this run creates namespace ${namespace}`;
  return context.discovery.find(ref) ? undefined : `this run adds the CRD of ${ref.kind}`;
}

export async function planCreate(start: Undecided, body: KubeObject, context: ManifestContext): Promise<Create> {
  const write = { body };
  const create: Create = { ...start, action: 'create', live: undefined, write, preview: body, dryRun: 'passed' };
  const missing = missingPrerequisite(start.ref, context);
  if (missing) return notChecked(create, missing);
  const { result, rejection } = await dryRunWrite({ write }, context);
  return result ? noteDiscardedFields(create, body, result) : rejected(create, rejection, context);
}

export async function planRecreate(
  start: Undecided & { live: KubeObject },
  body: KubeObject,
  context: ManifestContext,
): Promise<Recreate> {
  const dryRun = context.discovery.find(body) ? await dryRunRecreate(body, context) : 'approximate';
  const preview = approximateApply(start.live, body, start.previous);
  // `start` may be a refused update. Clear its update fields, so that they do not return if this becomes an update again.
  const recreate = { ...start, rewrite: undefined, takeover: false };
  return { ...recreate, action: 'recreate', write: { body }, preview, dryRun };
}

function compareLocally(proposed: ProposedUpdate): ComparedUpdate {
  const { live, write, previous } = proposed;
  const preview = write.replacement ?? approximateApply(live, write.body, previous);
  return { ...proposed, action: differs(live, preview) ? 'update' : 'unchanged', preview, dryRun: 'approximate' };
}

/** Stores a `liveHash`, which lets `--sync` skip the next dry run, if we own all that we send and copied no live value. */
function upToDate(proposed: ProposedUpdate, result: KubeObject, manager: string): ComparedUpdate {
  const { live, entry, rewrite } = proposed;
  const ownsAll = jsonEqual(appliedFields(live, manager), appliedFields(result, manager));
  const liveHash = ownsAll && !rewrite ? liveHashOf(live, manager) : undefined;
  return { ...proposed, action: 'unchanged', preview: live, dryRun: 'passed', entry: entry && { ...entry, liveHash } };
}

export async function planUpdate(
  proposed: ProposedUpdate,
  context: ManifestContext,
  reads = 1,
): Promise<ComparedUpdate> {
  const { ref, live, takeover } = proposed;
  if (!context.discovery.find(ref)) {
    return notChecked({ ...compareLocally(proposed), action: 'update' }, 'this run adds its API version');
  }
  const { result, rejection } = await dryRunWrite(proposed, context);
  if (rejection) return rejected(compareLocally(proposed), rejection, context);
  if (!differs(live, result) && !takeover) return upToDate(proposed, result, context.manager);
  // A controller's write between our read and the dry run would show as our change, so read the object again.
  const wasEdited = result.metadata.resourceVersion !== live.metadata.resourceVersion;
  const fresh = wasEdited && reads < MAX_READS ? await context.cluster.get(ref) : undefined;
  if (!fresh) return { ...proposed, action: 'update', preview: result, dryRun: 'passed' };
  const write = proposed.rewrite?.(fresh) ?? proposed.write;
  return planUpdate({ ...proposed, live: fresh, write }, context, reads + 1);
}
