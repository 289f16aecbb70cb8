// A chart may define one object several times: by accident, or as hooks that share a name.
import { groupBy } from '../../base/group-by.ts';
import { jsonEqual } from '../../base/json.ts';
import { describeObject, type KubeObject, objectId } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';

/** The value of `helm.sh/hook`, if the object is a hook. */
export function hookEventsOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.['helm.sh/hook'];
}

/** Names each definition, so that it can be found in another render. A plain object's key is its id. */
export function byDefinition<T>(items: T[], objectOf: (item: T) => KubeObject): Map<string, T> {
  const found = new Map<string, T>();
  for (const item of items) {
    const object = objectOf(item);
    const events = hookEventsOf(object);
    const base = events === undefined ? objectId(object) : `${objectId(object)} ${events}`;
    let key = base;
    for (let count = 2; found.has(key); count++) key = `${base} #${count}`;
    found.set(key, item);
  }
  return found;
}

/** The one definition that stands for several of a plain object. Two releases may only share what is in `crds/`. */
function lastOf(plain: RenderedObject[]): RenderedObject | undefined {
  const last = plain.at(-1);
  if (!last?.release || plain.length < 2) return undefined;
  const inTemplates = plain.filter(({ fromCrdsFolder }) => !fromCrdsFolder);
  const releases = new Set(inTemplates.map(({ release }) => `${release?.namespace}/${release?.name}`));
  if (releases.size > 1) return undefined;
  // What `crds/` holds is never deleted, even if a template repeats it.
  return inTemplates.length < plain.length ? { ...last, fromCrdsFolder: true } : last;
}

/**
 * Keeps the last of the plain objects that a release repeats, and every hook. A plain object moves behind the hooks
 * that share its name, so that any map by id holds the definition that lasts. Namespaces must be resolved.
 */
export function mergeRepeats(rendered: RenderedObject[]): { objects: RenderedObject[]; warnings: string[] } {
  const groups = groupBy(rendered, ({ object }) => objectId(object));
  const warnings: string[] = [];
  const isHook = ({ object }: RenderedObject): boolean => hookEventsOf(object) !== undefined;
  const objects = rendered.flatMap((each) => {
    const group = groups.get(objectId(each.object)) ?? [];
    const own = isHook(each) ? [each] : [];
    if (each !== group.at(-1)) return own;
    const plain = group.filter((member) => !isHook(member));
    const last = lastOf(plain);
    if (!last) return [...own, ...plain];
    const differ = plain.some(({ object }) => !jsonEqual(object, last.object));
    const outcome = differ ? 'The definitions differ, and the last one is deployed.' : 'It is deployed once.';
    warnings.push(`${describeObject(last.object)} is rendered ${plain.length} times. ${outcome}`);
    return [...own, last];
  });
  return { objects, warnings };
}
