// Makes the shared forms of a plan's fingerprints. They are stored in comments, and so may only change with a format version.
import { type SharedForm, splitScope, withScope } from '../../contract/shared-fingerprints.ts';
import { formatPath } from '../../objects/field-path.ts';
import type { Fact } from '../change.ts';
import { factFingerprint, fingerprint, setFingerprint } from './fingerprints.ts';

/** Takes the place of a target's ID. */
const ANY_TARGET = '';

/** An id is `GROUP/KIND/NAMESPACE/NAME`, but that of the images is one word. */
function splitId(id: string): { namespace: string; scope: string; unplaced: string } {
  const parts = id.split('/');
  const [namespace = ''] = parts.splice(2, 1);
  return { namespace, scope: fingerprint([namespace]), unplaced: parts.join('/') };
}

/** Notes what each fingerprint is made of, and hashes it only when asked. */
export class SharedForms {
  private readonly makers = new Map<string, () => SharedForm>();
  private readonly made = new Map<string, SharedForm>();

  /** `fact` must hold no secret, as for its fingerprint. */
  addFact(own: string, id: string, fact: Fact): void {
    this.makers.set(own, () => {
      const { namespace, scope, unplaced } = splitId(id);
      const repeatsScope = fact.value === namespace && formatPath(fact.path) === 'metadata.namespace';
      return `${scope}.${factFingerprint(ANY_TARGET, unplaced, repeatsScope ? { ...fact, value: true } : fact)}`;
    });
  }

  /** For a change's fingerprint, which stands for exactly these facts. */
  addChange(own: string, id: string, facts: string[]): void {
    this.makers.set(own, () => `${splitId(id).scope}.${this.hashOfSet(id, facts)}`);
  }

  /** For an outline, whose subject is an object, `detail` and perhaps facts. */
  addOutline(outline: string, id: string, detail: string[], facts: string[] = []): void {
    this.makers.set(outline.slice(0, outline.indexOf(':')), () => {
      const { scope, unplaced } = splitId(id);
      return `${scope}.${fingerprint([ANY_TARGET, unplaced, detail, this.hashOfSet(id, facts)])}`;
    });
  }

  list(): [string, SharedForm][] {
    return [...this.makers].map(([own, make]) => [own, this.formOf(own, make)]);
  }

  private formOf(own: string, make: () => SharedForm): SharedForm {
    const form = this.made.get(own) ?? make();
    this.made.set(own, form);
    return form;
  }

  /** Facts in the object's own scope count without it, so that the hash is the same in any namespace. */
  private hashOfSet(id: string, facts: string[]): string {
    const { scope: home } = splitId(id);
    const members = facts.map((fact) => {
      const make = this.makers.get(fact);
      const [scope, rest] = splitScope(make ? this.formOf(fact, make) : fact);
      return withScope(scope === home ? '' : scope, rest);
    });
    return setFingerprint(ANY_TARGET, members);
  }
}
