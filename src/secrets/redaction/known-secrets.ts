// Registers secrets with the redactor, and finds the fields that hold them, for the state to record.

import { type Json, jsonEqual, stringifyJson } from '../../base/json.ts';
import type { SecretRegistry } from '../../base/log.ts';
import { parseAnnotations } from '../../objects/annotations/parse.ts';
import { leavesOf } from '../../objects/field-path.ts';
import { type KubeObject, objectId } from '../../objects/object.ts';
import type { PathsByObject, RenderedObject } from '../../objects/rendered.ts';
import { Redactor } from './redactor.ts';
import { type Sensitivity, sensitiveValuesOf } from './sensitive-fields.ts';

/** What any of these versions of an object marks as sensitive. */
export function sensitivityOf(...versions: (KubeObject | undefined)[]): Sensitivity {
  const marked = versions.flatMap((object) => {
    const annotations = object?.metadata.annotations ?? {};
    const isMarked = 'werf.io/sensitive' in annotations || 'werf.io/sensitive-paths' in annotations;
    return object && isMarked ? parseAnnotations(object, annotations).directives : [];
  });
  return {
    sensitive: marked.some(({ sensitive, sensitivePaths }) => sensitive && sensitivePaths.length === 0),
    sensitivePaths: [...new Set(marked.flatMap(({ sensitivePaths }) => sensitivePaths))],
  };
}

export function registerSensitiveValues(object: KubeObject, registry: SecretRegistry): void {
  for (const value of sensitiveValuesOf(object, sensitivityOf(object))) registry.add(value);
}

/** Registers a stored revision's secrets, because a diff may show them as old values. */
export function registerRevision(
  { objects, secretValues }: { objects: RenderedObject[]; secretValues: string[] },
  registry: SecretRegistry,
): void {
  for (const value of secretValues) registry.add(value);
  for (const { object } of objects) registerSensitiveValues(object, registry);
}

/** Tells whether two values of a field differ in which of `secretValues` they hold. */
export function rotationTest(secretValues: string[]): (stored: Json | undefined, live: Json | undefined) => boolean {
  const finder = new Redactor();
  for (const value of secretValues) finder.add(value);
  const secretsIn = (value: Json = ''): string[] => {
    const found: string[] = [];
    finder.text(typeof value === 'string' ? value : stringifyJson(value), (secret) => {
      found.push(secret);
      return '';
    });
    return found;
  };
  return (stored, live) => !jsonEqual(secretsIn(stored), secretsIn(live));
}

/** The values that came from providers and encrypted files. */
export class ProvidedSecrets implements SecretRegistry {
  readonly #output: SecretRegistry;
  readonly #values = new Set<string>();
  readonly #finder = new Redactor();

  constructor(output: SecretRegistry) {
    this.#output = output;
  }

  add(value: string): void {
    this.#output.add(value);
    this.#finder.add(value);
    this.#values.add(value);
  }

  values(): Iterable<string> {
    return this.#values;
  }

  /** Finds the fields that hold these secrets. Unused ones, such as registry passwords, are left out of the state. */
  locate(objects: RenderedObject[]): { secretPaths: PathsByObject; secretValues: string[] } {
    const secretPaths: PathsByObject = {};
    const texts: string[] = [];
    for (const { object } of objects.filter(({ object }) => this.#finder.holdsSecret(object))) {
      const leaves = [...leavesOf(object)].filter(([, { value }]) => this.#finder.holdsSecret(value));
      // Hooks that share a name add to one entry.
      secretPaths[objectId(object)] = [...(secretPaths[objectId(object)] ?? []), ...leaves.map(([path]) => path)];
      texts.push(...leaves.map(([, { value }]) => (typeof value === 'string' ? value : stringifyJson(value))));
    }
    const isUsed = (value: string): boolean => {
      const single = new Redactor();
      single.add(value);
      return single.holdsSecret(texts);
    };
    return { secretPaths, secretValues: texts.length > 0 ? [...this.#values].filter(isUsed) : [] };
  }
}
