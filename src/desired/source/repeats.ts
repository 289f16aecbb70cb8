// A chart may define one object several times: by accident, or as hooks that share a name.
import { groupBy } from '../../base/group-by.ts';
import { jsonEqual } from '../../base/json.ts';
import { describeObject, type KubeObject, objectId } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';

/** The value of `helm.sh/hook`, if the object is a hook. */
export function hookEventsOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.['helm.sh/hook'];
}

export function isHook(object: KubeObject): boolean {
  return hookEventsOf(object) !== undefined;
}

/** Keys each definition so that it can be found in another render: by its id, and for a hook also by its events. */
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

/** The definition to keep of a repeated object that is no hook. Undefined if two releases have it in their templates. */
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
 * Keeps every hook, and the last definition of any other object that a release repeats. That one is put after the
 * hooks of the same name, so that it wins in a map by id. Namespaces must be resolved first.
 */
export function mergeRepeats(rendered: RenderedObject[]): { objects: RenderedObject[]; warnings: string[] } {
  const groups = groupBy(rendered, ({ object }) => objectId(object));
  const warnings: string[] = [];
  const objects = rendered.flatMap((each) => {
    const group = groups.get(objectId(each.object)) ?? [];
    const own = isHook(each.object) ? [each] : [];
    if (each !== group.at(-1)) return own;
    const plain = group.filter((member) => !isHook(member.object));
    const last = lastOf(plain);
    if (!last) return [...own, ...plain];
    const differ = plain.some(({ object }) => !jsonEqual(object, last.object));
    const outcome = differ ? 'The definitions differ, and the last one is deployed.' : 'It is deployed once.';
    warnings.push(`${describeObject(last.object)} is rendered ${plain.length} times. ${outcome}`);
    return [...own, last];
  });
  return { objects, warnings };
}
