import { type JsonMap, mapAt } from '../../../base/json.ts';
import { type KubeObject, podSpecPath } from '../../../objects/object.ts';

/** Gives the highlights of one topic. `before` is absent for a create. */
export type Finder = (before: JsonMap | undefined, after: KubeObject) => string[];

/** Custom workloads, such as Argo's Rollout, mostly keep their pod where a Deployment does. */
export function podSpecIn(object: JsonMap | undefined, type: KubeObject): JsonMap {
  return mapAt(object, ...(podSpecPath(type) ?? ['spec', 'template', 'spec']));
}

export function added(before: string[], after: string[]): string[] {
  const known = new Set(before);
  return [...new Set(after)].filter((item) => !known.has(item));
}
