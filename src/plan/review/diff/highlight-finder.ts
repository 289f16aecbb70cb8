import type { JsonMap } from '../../../base/json.ts';
import type { KubeObject } from '../../../objects/object.ts';

/** Gives the highlights of one topic. `before` is absent for a create. */
export type Finder = (before: JsonMap | undefined, after: KubeObject) => string[];

export function added(before: string[], after: string[]): string[] {
  const known = new Set(before);
  return [...new Set(after)].filter((item) => !known.has(item));
}
