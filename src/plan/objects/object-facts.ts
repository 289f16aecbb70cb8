import type { Note } from '../../model/documents.ts';
import { type FieldPath, formatPath, valueAt } from '../../model/field-path.ts';
import { jsonEqual } from '../../model/json.ts';
import type { KubeObject } from '../../model/object.ts';
import { enumerate, info, warning } from '../notes.ts';
import type { Fact } from '../plan.ts';
import type { LiveEdit } from './live-edits.ts';
import { differenceFacts, isWithin } from './source-facts.ts';

/** The facts of a source change. Kept fields are none, and `unbound` ones are reviewed by their path alone. */
export function sourceFacts(
  before: KubeObject | undefined,
  after: KubeObject,
  { kept, unbound }: { kept: FieldPath[]; unbound: FieldPath[] },
): Fact[] {
  return differenceFacts(before, after)
    .filter(({ path }) => !isWithin(path, kept))
    .map((fact) => (isWithin(fact.path, unbound) ? { kind: fact.kind, path: fact.path } : fact));
}

export function editFacts(edits: LiveEdit[]): Fact[] {
  return edits.map(({ path, value }) => ({ kind: 'reverts', path, value: value ?? null }));
}

/** Names the edits that the write really changes, and whose they were. */
export function editNotes(edits: LiveEdit[], live: KubeObject, preview: KubeObject | undefined): Note[] {
  const changed = edits.filter(({ path }) => !preview || !jsonEqual(valueAt(live, path), valueAt(preview, path)));
  const describe = (wasOurs: boolean): string =>
    enumerate(
      changed
        .filter((edit) => edit.wasOurs === wasOurs)
        .map(({ path, value, managers }) => {
          const origin =
            managers.length > 0 ? `set by ${managers.join(', ')}` : value === undefined ? 'removed' : 'changed';
          return `${formatPath(path)} (${origin})`;
        }),
    );
  const [reverted, taken] = [describe(true), describe(false)];
  return [
    ...(reverted ? [warning('reverts-edit', `Reverts an edit made in the cluster: ${reverted}.`)] : []),
    ...(taken ? [info('field-owner', `Takes from another manager: ${taken}.`)] : []),
  ];
}
