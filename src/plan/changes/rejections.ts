// A dry run sees the cluster as it is, not as the run will have made it by the time of the write.

import type { Problem } from '../../base/errors.ts';
import { problem, SKIP_UNINSTALL_HOOKS } from '../../contract/notes.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import type { KubeError } from '../../kube/kube-error.ts';
import { typesDefinedBy } from '../../objects/defined-types.ts';
import { describeRef, groupKindOf, isNamespace, podSpecPath } from '../../objects/object.ts';
import { type Change, isWrite, rejectionOf, type WriteChange } from '../change.ts';
import { isWebhookConfiguration } from '../order/references.ts';
import type { ManifestPlan } from '../plan.ts';
import { notChecked } from './compare-with-server.ts';
import { describeImmutableFields } from './immutable-fields.ts';

/** Gives the redacted diff of a change. */
export type DiffOf = (object: Change, desired: DesiredManifest) => string;

/** Kinds that admission looks up by name, and then quotes in its refusal. */
const CONSULTED_KINDS =
  /^(ServiceAccount|Role|ClusterRole|PriorityClass|RuntimeClass|StorageClass|IngressClass|ResourceQuota|ValidatingAdmissionPolicy(Binding)?)$/;

function mayCure(write: WriteChange, rejected: Change, { failure, message }: KubeError): boolean {
  const { ref, source } = write;
  if (write === rejected || rejectionOf(write) || failure === 'immutable' || failure === 'forbidden') return false;
  if (typesDefinedBy(source).some((type) => groupKindOf(type) === groupKindOf(rejected.ref))) return true;
  if (isWebhookConfiguration(ref)) {
    return (
      (source.webhooks as { name?: string }[] | undefined)?.some(({ name }) => message.includes(`"${name}"`)) ?? false
    );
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

function problemOf(manifest: string, object: WriteChange, rejection: KubeError): Problem {
  const { ref } = object;
  const name = describeRef(ref);
  if (rejection.failure === 'immutable') {
    return problem(
      manifest,
      `${name}: ${describeImmutableFields(object)} is immutable, so the object would have to be recreated`,
      'Undo the change, or allow that with the annotation werf.io/delete-policy: before-creation-if-immutable.',
    );
  }
  const lacksNamespace = rejection.failure === 'not-found' && rejection.message.includes('namespaces');
  const remedy = lacksNamespace
    ? `Add a Namespace ${ref.namespace} to a selected manifest, or create it first.`
    : undefined;
  const message = rejection.message.includes(name) ? rejection.message : `${name}: ${rejection.message}`;
  return problem(
    manifest,
    message,
    remedy ?? rejection.remedy ?? 'Correct the object: the server refused it in a dry run.',
  );
}

/** An uninstall's hooks come from state, so they cannot simply be corrected. */
function problemIn({ desired, status }: ManifestPlan, object: WriteChange, rejection: KubeError): Problem {
  const found = problemOf(desired.manifest.name, object, rejection);
  return status === 'removed' ? { ...found, remedy: SKIP_UNINSTALL_HOOKS } : found;
}

/** Excuses each rejection that another write of the run may cure, and reports the others. */
export function settleRejections(
  manifests: ManifestPlan[],
  diffOf?: DiffOf,
): { manifests: ManifestPlan[]; problems: Problem[] } {
  const writes = manifests.flatMap((manifest) => manifest.objects).filter(isWrite);
  const problems: Problem[] = [];
  const settled = manifests.map((manifest) => ({
    ...manifest,
    objects: manifest.objects.map((object) => {
      const rejection = rejectionOf(object);
      if (!rejection || !isWrite(object)) return object;
      // A recreate deletes first, so it may not rest on a guess.
      const cure = object.action === 'recreate' ? undefined : writes.find((write) => mayCure(write, object, rejection));
      if (cure)
        return notChecked(
          object,
          `it is refused until this run has applied ${describeRef(cure.ref)} (${rejection.message})`,
        );
      // A custom rule may word an immutable field in any way, so every invalid update shows its diff.
      const diff = object.live && rejection.fields.length > 0 ? diffOf?.(object, manifest.desired) : undefined;
      problems.push({ ...problemIn(manifest, object, rejection), ...(diff && { diff }) });
      return object;
    }),
  }));
  return { manifests: settled, problems };
}
