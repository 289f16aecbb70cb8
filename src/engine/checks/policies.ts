// Judges each planned change by the policies that match it.
import { runInNewContext } from 'node:vm';
import type { Policy, PolicyVariables } from '../../config/policy.ts';
import type { ChangeAction, Note } from '../../contract/documents.ts';
import { finding } from '../../contract/findings.ts';
import { enumerateObjects } from '../../contract/notes.ts';
import { groupKindOf, type ObjectRef } from '../../objects/object.ts';
import { HIDDEN_CHANGED } from '../../plan/review/masking.ts';
import { HIDDEN } from '../../secrets/redaction/redactor.ts';
import type { PlanCheck } from './check.ts';
import { type PolicySubject, subjectsOf } from './policy-subjects.ts';

/** For one policy over a whole plan. It ends what counting steps misses, such as a huge regular expression. */
const TIME_LIMIT_MS = 10_000;

const VERBS: Record<ChangeAction, string> = {
  create: 'creating',
  update: 'updating',
  recreate: 'recreating',
  delete: 'deleting',
};
const CORRECT = "Correct the policy's expression. It can read a field that may be absent as a.?b.orValue(default).";
const SIMPLIFY = "Simplify the policy's expression: avoid loops within loops.";

function matches({ kinds, actions }: Policy, { ref, actions: own }: PolicySubject): boolean {
  const isKind = !kinds || kinds.includes(ref.kind) || kinds.includes(groupKindOf(ref));
  return isKind && actions.some((action) => own.includes(action));
}

function unevaluated({ name }: Policy, fault: string, remedy: string, object?: ObjectRef): Note {
  return finding('policy', {
    object,
    cause: `The policy "${name}" cannot be evaluated: ${fault}.`,
    remedy,
    denies: true,
  });
}

function violation({ name, message, action }: Policy, object: ObjectRef, change: ChangeAction): Note {
  const denies = action === 'deny';
  const cause = `The policy "${name}" ${denies ? 'does not allow' : 'warns against'} ${VERBS[change]} it.`;
  return finding('policy', {
    object,
    cause,
    remedy: message || 'Change the object so that it passes the policy.',
    denies,
  });
}

function isMasked(value: unknown): boolean {
  return typeof value === 'string' && (value.includes(HIDDEN) || value.includes(HIDDEN_CHANGED));
}

function judge(policy: Policy, changes: { ref: ObjectRef; variables: PolicyVariables }[]): Note[] {
  const notes: Note[] = [];
  const passedUnseen: ObjectRef[] = [];
  for (const { ref, variables } of changes) {
    let readSecret = false;
    const verdict = policy.evaluate(variables, (value) => {
      readSecret ||= isMasked(value);
    });
    if (verdict.fault !== undefined) {
      notes.push(unevaluated(policy, verdict.fault, verdict.tooCostly ? SIMPLIFY : CORRECT, ref));
      // The plan is denied already, and each further object could take as long.
      if (verdict.tooCostly) break;
    } else if (!verdict.passes) notes.push(violation(policy, ref, variables.action));
    else if (readSecret) passedUnseen.push(ref);
  }
  if (passedUnseen.length === 0) return notes;
  const cause = `The policy "${policy.name}" passed ${enumerateObjects(passedUnseen)}, but read ${HIDDEN} in place of a secret value.`;
  return [...notes, finding('policy', { cause, remedy: 'Check that the secret does not matter to the policy.' })];
}

function judgeInTime(policy: Policy, subjects: PolicySubject[]): Note[] {
  const changes = subjects.map(({ ref, variables }) => ({ ref, variables: variables() }));
  try {
    // Only `vm` can interrupt code that does not yield.
    return runInNewContext('run()', { run: () => judge(policy, changes) }, { timeout: TIME_LIMIT_MS });
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw thrown;
    return [unevaluated(policy, `it takes more than ${TIME_LIMIT_MS / 1000} seconds`, SIMPLIFY)];
  }
}

export const policies: PlanCheck = ({ manifests }, { project, runContext }, { command }) => {
  if (command === 'rollback' || project.policies.length === 0) return { notes: [] };
  const subjects = subjectsOf(manifests, project.environment ?? '', runContext.redactor);
  const notes = project.policies.flatMap((policy) =>
    judgeInTime(
      policy,
      subjects.filter((one) => matches(policy, one)),
    ),
  );
  return { notes };
};
