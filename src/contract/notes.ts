import { enumerate } from '../base/enumerate.ts';
import { type Problem, TazunaError } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { describeRef, type ObjectRef } from '../objects/object.ts';
import type { Note } from './documents.ts';

export const SKIP_UNINSTALL_HOOKS =
  "To go on without uninstall hooks, use destroy --no-hooks, apply --skip-uninstall-hooks, or the action's input skip-uninstall-hooks.";

export function info(topic: Note['topic'], message: string): Note {
  return { severity: 'info', topic, message };
}

export function warning(topic: Note['topic'], message: string): Note {
  return { severity: 'warning', topic, message };
}

/** Lists the rarest kinds first, so that a chart's many CRDs do not hide its one PersistentVolumeClaim. */
export function enumerateObjects(refs: ObjectRef[]): string {
  const kinds = [...groupBy(refs, ({ kind }) => kind).values()].sort((a, b) => a.length - b.length);
  return enumerate(kinds.flat().map(describeRef));
}

export function problem(manifest: string, message: string, remedy?: string): Problem {
  return { severity: 'error', message: `manifest ${manifest}: ${message}`, ...(remedy ? { remedy } : {}) };
}

/** Fails the plan with all its problems at once. */
export function refuseIfAny(problems: Problem[]): void {
  if (problems.length === 0) return;
  const count = problems.length === 1 ? 'a problem' : `${problems.length} problems`;
  throw new TazunaError('plan', `the plan has ${count}; nothing was changed`, { problems });
}
