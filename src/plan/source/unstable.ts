import { type FieldPath, formatPath, leavesOf, parsePath, withValueAt } from '../../model/field-path.ts';
import { hashJson, jsonEqual } from '../../model/json.ts';
import { type KubeObject, objectId } from '../../model/object.ts';
import type { PathsByObject, RenderedObject } from '../../model/rendered.ts';

export function pathsIn(paths: PathsByObject, id: string): FieldPath[] {
  return (paths[id] ?? []).map(parsePath).filter((path) => path !== undefined);
}

/** The fields of `first` that a second render of the same source gave other values. */
export function unstablePathsOf(first: RenderedObject[], second: RenderedObject[]): PathsByObject {
  const byId = new Map(second.map(({ object }) => [objectId(object), object]));
  const unstable: PathsByObject = {};
  for (const [index, { object }] of first.entries()) {
    // An object with a random name can only be paired by its position.
    const other = byId.get(objectId(object)) ?? second[index]?.object;
    if (!other || jsonEqual(object, other)) continue;
    const others = leavesOf(other);
    const differing = [...leavesOf(object)].filter(([text, { value }]) => !jsonEqual(value, others.get(text)?.value));
    unstable[objectId(object)] = differing.map(([, { path }]) => formatPath(path));
  }
  return unstable;
}

export function withoutPaths(object: KubeObject, paths: FieldPath[]): KubeObject {
  return paths.reduce((result, path) => withValueAt(result, path, undefined), object);
}

/** Equal for any two renders of one source. */
export function sourceHashOf(objects: RenderedObject[], unstable: PathsByObject): string {
  return hashJson(objects.map(({ object }) => withoutPaths(object, pathsIn(unstable, objectId(object)))));
}
