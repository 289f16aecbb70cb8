import type { Json } from '../../base/json.ts';
import { type FieldPath, formatPath, listLeaves, withValueAt } from '../../objects/field-path.ts';
import { isCrd, type KubeObject, objectId } from '../../objects/object.ts';
import type { PathsByObject, RenderedObject } from '../../objects/rendered.ts';
import type { ImageOverride } from '../../state/records.ts';

interface ImageField {
  path: FieldPath;
  container: string;
  image: string;
}

/** The images of container lists at any depth, so that custom workloads are covered too. */
function imageFields(object: KubeObject): ImageField[] {
  if (isCrd(object)) return [];
  return listLeaves(object).flatMap(({ path, value }) => {
    const [list, item, field] = path.slice(-3);
    const isImage = field === 'image' && (list === 'containers' || list === 'initContainers');
    return isImage && typeof item === 'object' && typeof value === 'string'
      ? [{ path, container: item.value, image: value }]
      : [];
  });
}

function repositoryOf(image: string): string {
  return image.replace(/@.*$/, '').replace(/:[^/]*$/, '');
}

/** What NAME may be in `--image NAME=REF`, most exact first: the repository, its last segment, or the container. */
const NAMINGS: ((field: ImageField) => string)[] = [
  ({ image }): string => repositoryOf(image),
  ({ image }): string => repositoryOf(image).replace(/^.*\//, ''),
  ({ container }): string => container,
];

/** Finds the images that each `--image` names, by the most exact naming that matches anything. */
export function matchImages(given: ReadonlyMap<string, string>, objects: RenderedObject[]): ImageOverride[] {
  const fields = given.size > 0 ? objects.flatMap(({ object }) => imageFields(object)) : [];
  return [...given].map(([name, ref]) => {
    const matches = NAMINGS.map((naming) => fields.filter((field) => naming(field) === name));
    const images = (matches.find((found) => found.length > 0) ?? []).map((field) => field.image);
    return { name, ref, sourceValues: [...new Set(images)].sort() };
  });
}

/** Whether `deployed` is the source's image with any tag, or what one of `overrides` made of that image. */
export function isImageOf(deployed: Json | undefined, sourceValue: string, overrides: ImageOverride[]): boolean {
  if (typeof deployed !== 'string') return false;
  const replaced = overrides.filter(({ ref }) => ref === deployed).flatMap(({ sourceValues }) => sourceValues);
  return [deployed, ...replaced].some((image) => repositoryOf(image) === repositoryOf(sourceValue));
}

/** This run's `--image` flags that set a field of `objects`, as sorted `NAME=REF`. */
export function givenImages(objects: RenderedObject[]): string[] {
  const fields = objects.flatMap(({ overriddenImages = {} }) => Object.values(overriddenImages));
  return [...new Set(fields.flatMap(({ given }) => given ?? []))].sort();
}

export function usesImage(object: KubeObject, ref: string): boolean {
  return imageFields(object).some(({ image }) => image === ref);
}

export function imageRepositories(objects: RenderedObject[]): string[] {
  return [...new Set(objects.flatMap(({ object }) => imageFields(object).map(({ image }) => repositoryOf(image))))];
}

/**
 * Sets this run's images, and the recorded ones whose source value is still the same.
 * `images` are the overrides now in force, and `paths` the fields that they set.
 */
export function overrideImages(
  objects: RenderedObject[],
  given: ImageOverride[],
  recorded: ImageOverride[],
): { objects: RenderedObject[]; images: ImageOverride[]; paths: PathsByObject } {
  const overrides = [...given, ...recorded];
  const paths: PathsByObject = {};
  const replaced = new Map<ImageOverride, Set<string>>();
  const override = (item: RenderedObject): RenderedObject => {
    let { object } = item;
    const overriddenImages: RenderedObject['overriddenImages'] = {};
    for (const field of imageFields(object)) {
      const { path, image } = field;
      // The name must match too, so that two containers with the same image can be set separately.
      const match = overrides.find(
        ({ name, sourceValues }) => sourceValues.includes(image) && NAMINGS.some((naming) => naming(field) === name),
      );
      if (!match) continue;
      const { name, ref } = match;
      replaced.set(match, (replaced.get(match) ?? new Set<string>()).add(image));
      const flag = given.includes(match) ? `${name}=${ref}` : undefined;
      overriddenImages[formatPath(path)] = { name, sourceValue: image, given: flag };
      paths[objectId(object)] = [...(paths[objectId(object)] ?? []), formatPath(path)];
      object = withValueAt(object, path, ref);
    }
    return object === item.object ? item : { ...item, object, overriddenImages };
  };
  return {
    objects: overrides.length > 0 ? objects.map(override) : objects,
    images: [...replaced].map(([match, values]) => ({ ...match, sourceValues: [...values].sort() })),
    paths,
  };
}
