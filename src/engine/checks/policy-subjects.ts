// What policies see of a plan: its changes, without their secrets.
import { type JsonMap, mapAt } from '../../base/json.ts';
import type { PolicyVariables } from '../../config/policy.ts';
import type { ChangeAction } from '../../contract/documents.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { isTransient } from '../../objects/annotations/policies.ts';
import { isSecret, type ObjectRef } from '../../objects/object.ts';
import { type Change, isWrite } from '../../plan/change.ts';
import type { ManifestPlan } from '../../plan/plan.ts';
import { deletionCausesOf } from '../../plan/prune/deletion-causes.ts';
import { maskedVersionsOf } from '../../plan/review/masked-versions.ts';
import type { Redactor } from '../../secrets/redaction/redactor.ts';

export interface PolicySubject {
  ref: ObjectRef;
  /** The entries of `match.actions` that select it. */
  actions: ChangeAction[];
  /** Computed on first use, since most objects match no policy. */
  variables(): PolicyVariables;
}

/**
 * Whether a write also counts as a deletion: it loses data, or a new delete policy removes an object that was deployed
 * to stay. A hook's routine removal does not count, or a policy against deletions would deny every hook.
 */
function alsoDeletes(change: Change, manifest: ManifestPlan): boolean {
  const { ref, live, previous, destructive } = change;
  if (destructive) return true;
  if (!live || !previous || !deletionCausesOf(change, manifest).includes('succeeded')) return false;
  return !isTransient(parseAnnotations(ref, previous.metadata.annotations).directives);
}

/** The object's identity is never hidden: a secret that equals a namespace's name must not exempt that namespace. */
function visiblePart(masked: JsonMap | undefined, ref: ObjectRef): JsonMap | null {
  if (!masked) return null;
  const { apiVersion, kind, name, namespace } = ref;
  const { data, stringData, ...withoutData } = masked;
  const metadata = { ...mapAt(masked, 'metadata'), name, namespace };
  return { ...(isSecret(ref) ? withoutData : masked), apiVersion, kind, metadata };
}

export function subjectsOf(manifests: ManifestPlan[], environment: string, redactor: Redactor): PolicySubject[] {
  const subjectOf = (change: Change, { desired }: ManifestPlan, action: ChangeAction): PolicySubject => {
    const { ref } = change;
    let variables: PolicyVariables | undefined;
    const compute = (): PolicyVariables => {
      const { before, after } = maskedVersionsOf(change, desired, redactor);
      const isDeletion = action === 'delete';
      const oldObject = visiblePart(isDeletion ? (before ?? after) : before, ref);
      const object = isDeletion ? null : visiblePart(after, ref);
      return { object, oldObject, action, manifest: desired.manifest.name, environment };
    };
    const actions: ChangeAction[] = action === 'recreate' ? ['create', 'update', 'recreate'] : [action];
    return { ref, actions, variables: () => (variables ??= compute()) };
  };
  return manifests.flatMap((manifest) =>
    [...manifest.objects, ...manifest.deletions].flatMap((change) => {
      const deletes = change.action === 'delete' || alsoDeletes(change, manifest);
      return [
        ...(isWrite(change) ? [subjectOf(change, manifest, change.action)] : []),
        ...(deletes ? [subjectOf(change, manifest, 'delete')] : []),
      ];
    }),
  );
}
