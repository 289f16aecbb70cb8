// Decides which failed dry runs fail the plan. A dry run does not see the run's earlier writes, which may fix its cause.

import type { Problem } from '../base/errors.ts';
import { mapsAt } from '../base/json.ts';
import { problem, SKIP_UNINSTALL_HOOKS } from '../contract/notes.ts';
import type { DesiredManifest } from '../desired/manifest.ts';
import type { KubeError } from '../kube/kube-error.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import { describeRef, groupKindOf, isNamespace, podSpecPath } from '../objects/object.ts';
import { type Change, isWrite, rejectionOf, type WriteChange } from './change.ts';
import { notChecked } from './changes/dry-run/compare-with-server.ts';
import { describeImmutableFields } from './changes/dry-run/immutable-fields.ts';
import { isWebhookConfiguration } from './order/references.ts';
import type { ManifestPlan } from './plan.ts';

/** Gives the redacted diff of a change. */
export type DiffOf = (object: Change, desired: DesiredManifest) => string;

/** Kinds that admission looks up by name, and then quotes in its refusal. */
const CONSULTED_KINDS =
  /^(ServiceAccount|Role|ClusterRole|PriorityClass|RuntimeClass|StorageClass|IngressClass|ResourceQuota|ValidatingAdmissionPolicy(Binding)?)$/;

/** Whether `write` may remove the reason why the server refused the other change. */
export function mayFix(write: WriteChange, rejected: Change, { failure, message }: KubeError): boolean {
  const { ref, source } = write;
  if (write === rejected || rejectionOf(write) || failure === 'immutable' || failure === 'forbidden') return false;
  if (typesDefinedBy(source).some((type) => groupKindOf(type) === groupKindOf(rejected.ref))) return true;
  if (isWebhookConfiguration(ref)) {
    return mapsAt(source, 'webhooks').some(({ name }) => message.includes(`"${name}"`));
  }
  if (failure === 'webhook-down') {
    const backsWebhook = ref.kind === 'Service' || podSpecPath(ref) !== undefined;
    return backsWebhook && (message.includes(`.${ref.namespace}.svc`) || message.includes(`"${ref.name}"`));
  }
  const { namespace } = rejected.ref;
  if (isNamespace(ref)) return ref.name === namespace && message.includes('PodSecurity');
  if (ref.namespace !== undefined && ref.namespace !== namespace) return false;
  if (ref.kind === 'LimitRange') return /usage per|must specify/.test(message);
  return CONSULTED_KINDS.test(ref.kind) && message.split(/[\s"'/,]+|: /).includes(ref.name);
}

function remedyOf({ ref }: WriteChange, { failure, message, remedy }: KubeError): string {
  if (failure === 'immutable') {
    return 'Undo the change, or allow that with the annotation werf.io/delete-policy: before-creation-if-immutable.';
  }
  if (failure === 'not-found' && message.includes('namespaces')) {
    return `Add a Namespace ${ref.namespace} to a selected manifest, or create it first.`;
  }
  return remedy ?? 'Correct the object: the server refused it in a dry run.';
}

function messageOf(change: WriteChange, { failure, message }: KubeError): string {
  const name = describeRef(change.ref);
  if (failure !== 'immutable') return message.includes(name) ? message : `${name}: ${message}`;
  return `${name}: ${describeImmutableFields(change)} is immutable, so the object would have to be recreated`;
}

/** One problem for each write of the manifest that the server refused. */
export function rejectionProblems({ desired, status, objects }: ManifestPlan, diffOf?: DiffOf): Problem[] {
  return objects.filter(isWrite).flatMap((change) => {
    const rejection = rejectionOf(change);
    if (!rejection) return [];
    // An uninstall's hooks come from state, so the user cannot correct them.
    const remedy = status === 'removed' ? SKIP_UNINSTALL_HOOKS : remedyOf(change, rejection);
    // A custom rule may describe an immutable field in any words, so every invalid update shows its diff.
    const diff = change.live && rejection.fields.length > 0 ? diffOf?.(change, desired) : undefined;
    return { ...problem(desired.manifest.name, messageOf(change, rejection), remedy), ...(diff && { diff }) };
  });
}

/** Marks a refused write as unchecked if another write of the run may fix the cause. */
export function deferFixableRejections(manifests: ManifestPlan[]): ManifestPlan[] {
  const writes = manifests.flatMap((manifest) => manifest.objects).filter(isWrite);
  const defer = (change: Change): Change => {
    const rejection = rejectionOf(change);
    // A recreate deletes the object first, so it must not go ahead on a guess.
    if (!rejection || !isWrite(change) || change.action === 'recreate') return change;
    const fix = writes.find((write) => mayFix(write, change, rejection));
    if (!fix) return change;
    return notChecked(
      change,
      `it is refused until this run has applied ${describeRef(fix.ref)} (${rejection.message})`,
    );
  };
  return manifests.map((manifest) => ({ ...manifest, objects: manifest.objects.map(defer) }));
}
