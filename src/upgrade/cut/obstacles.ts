import { dig } from '../../model/json.ts';
import { displayName } from '../generations.ts';
import { type Reference, referenceId } from '../references.ts';
import type { Draft, Scene } from '../scene.ts';
import type { Objection } from '../unit.ts';

export function immutable(draft: Draft, what: string, advice = ''): Objection {
  return () => draft.live && `Kubernetes does not let ${what} change.${advice}`;
}

/** Holds back what would leave a pod unable to start: a use of an object or key that this run does not create. */
export function needs(scene: Scene, draft: Draft, references: Reference[]): Objection {
  const lackOf = (reference: Reference): string[] => {
    const id = referenceId(draft.target, reference);
    const name = `${reference.kind} ${displayName(reference.name)}`;
    const wanted = scene.source.get(id);
    const found = scene.drafts.get(id)?.target ?? scene.live.get(id);
    if (!found) return wanted || scene.absentClaims.has(id) ? [name] : [];
    const isLacking = (key: string): boolean =>
      ['data', 'binaryData'].some(
        (field) => dig(wanted, field, key) !== undefined && dig(found, field, key) === undefined,
      );
    return (reference.keys ?? []).filter(isLacking).map((key) => `key ${key} of ${name}`);
  };
  return ({ verb }) => {
    const [lacking] = verb === 'delete' ? [] : references.flatMap(lackOf);
    return lacking && `It needs ${lacking}, which does not exist. It is added once that does.`;
  };
}
