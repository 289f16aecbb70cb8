import { jsonEqual } from '../../base/json.ts';
import { info, warning } from '../../contract/notes.ts';
import { appliedFields } from '../../objects/managed-fields.ts';
import { type KubeObject, withoutServerFields } from '../../objects/object.ts';
import type { Change, PlanContext, Write } from '../plan.ts';
import { approximateApply, liveHashOf } from './comparison.ts';
import { dryRunRecreate, dryRunWrite } from './dry-run.ts';
import { discardedFields, withIgnoredChanges } from './ignored-changes.ts';

export type WritePlan = Change & { write: Write };

const READS = 4;

function differs(live: KubeObject, preview: KubeObject): boolean {
  return !jsonEqual(withoutServerFields(live), withoutServerFields(preview));
}

function approximated(plan: WritePlan, live: KubeObject): WritePlan {
  const { body, replacement } = plan.write;
  const preview = replacement ?? approximateApply(live, body, plan.previous);
  return { ...plan, preview, action: differs(live, preview) ? 'update' : 'unchanged' };
}

function withoutDryRun(plan: WritePlan, reason: string): WritePlan {
  const message = `Approximate: compared locally, without the server's defaults and checks. ${reason}`;
  return { ...plan, notes: [...plan.notes, warning('approximate', message)] };
}

export function notChecked<T extends Change>(plan: T, reason: string): T {
  const note = info('not-checked', `Not checked by the server: ${reason}.`);
  return { ...plan, unchecked: true, rejection: undefined, notes: [...plan.notes, note] };
}

/** `missing` says what the server lacks to check the object, if anything. */
export async function planCreate(
  plan: WritePlan,
  context: PlanContext,
  { manager, missing }: { manager: string; missing?: string },
): Promise<Change> {
  const created: WritePlan = { ...plan, action: 'create', preview: plan.write.body };
  if (missing) return notChecked(created, missing);
  const { result, rejection } = await dryRunWrite(context.cluster, plan.write, { manager });
  if (rejection?.failure === 'forbidden' && context.allowApproximate) return withoutDryRun(created, rejection.message);
  return result ? withIgnoredChanges(created, discardedFields(plan.write.body, result)) : { ...created, rejection };
}

export async function planRecreate(
  plan: Change & { live: KubeObject },
  context: PlanContext,
  { manager, body }: { manager: string; body: KubeObject },
): Promise<Change> {
  const rejection = context.discovery.find(body) && (await dryRunRecreate(context.cluster, body, manager));
  const preview = approximateApply(plan.live, body, plan.previous);
  return { ...plan, action: 'recreate', write: { body }, rewrite: undefined, takeover: false, preview, rejection };
}

/** An `update`, perhaps with a rejection, or `unchanged`. */
export async function planUpdate(
  first: WritePlan & { live: KubeObject },
  context: PlanContext,
  manager: string,
): Promise<WritePlan> {
  if (!context.discovery.find(first.ref)) {
    return notChecked({ ...approximated(first, first.live), action: 'update' }, 'this run adds its API version');
  }
  let plan = first;
  for (let read = 1; ; read++) {
    const { live, takeover } = plan;
    const { result, rejection } = await dryRunWrite(context.cluster, plan.write, { live, manager, takeover });
    if (rejection?.failure === 'forbidden' && context.allowApproximate) {
      return withoutDryRun(approximated(plan, live), rejection.message);
    }
    if (rejection) return { ...approximated(plan, live), action: 'update', rejection };
    if (!differs(live, result) && !takeover) {
      const ownsAll = jsonEqual(appliedFields(live, manager), appliedFields(result, manager));
      const liveHash = ownsAll && !plan.rewrite ? liveHashOf(live, manager) : undefined;
      return { ...plan, action: 'unchanged', entry: plan.entry && { ...plan.entry, liveHash } };
    }
    // A controller's write between our read and the dry run would show as our change.
    const moved = result.metadata.resourceVersion !== live.metadata.resourceVersion;
    const fresh = moved && read < READS ? await context.cluster.get(plan.ref) : undefined;
    if (!fresh) return { ...plan, action: 'update', preview: result };
    plan = { ...plan, live: fresh, write: plan.rewrite?.(fresh) ?? plan.write };
  }
}
