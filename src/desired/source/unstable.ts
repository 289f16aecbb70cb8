// Finds the values that differ in every render, such as generated passwords, so that they do not count as changes.
import { hashJson, type Json, jsonEqual } from '../../base/json.ts';
import { type FieldPath, formatPath, leavesOf, parsePath, withValueAt } from '../../objects/field-path.ts';
import { isSecret, type KubeObject, objectId } from '../../objects/object.ts';
import type { PathsByObject, RenderedObject } from '../../objects/rendered.ts';
import type { RevisionContent } from '../../state/records.ts';
import { byDefinition } from './repeats.ts';

export type Instability = Pick<RevisionContent, 'unstablePaths' | 'steadyHashes'>;

export function pathsIn(paths: PathsByObject, id: string): FieldPath[] {
  return (paths[id] ?? []).map(parsePath).filter((path) => path !== undefined);
}

const PEM_BLOCK = /-----BEGIN [^-]+-----[^-]+-----END [^-]+-----/g;

function linesOf(value: Json | undefined): string[] {
  if (typeof value !== 'object' || value === null) {
    // A PEM block counts as one line, because two generated certificates share some lines by chance.
    const text = String(value).replace(PEM_BLOCK, (block) => block.replace(/\s/g, ''));
    return text.split('\n').filter(Boolean);
  }
  return Object.entries(value).flatMap(([key, part]) => [key, ...linesOf(part)]);
}

/** The lines that both values have, and the shared words of other lines. Numbers and short words may be a timestamp's. */
function steadyParts(first: Json, second: Json | undefined): string[] {
  const wordsOf = (line: string): string[] => line.split(/[\s,;:"'@&?]+/).filter((word) => /^[A-Za-z-].{3}/.test(word));
  const lines = new Set(linesOf(second));
  const words = new Set([...lines].flatMap(wordsOf));
  return linesOf(first).flatMap((line) => (lines.has(line) ? line : wordsOf(line).filter((word) => words.has(word))));
}

/** The fields of `first` that a second render of the same source gave other values, and a hash of the text in them that stayed. */
export function instabilityOf(first: RenderedObject[], second: RenderedObject[]): Instability {
  const seconds = byDefinition(second, ({ object }) => object);
  const unstablePaths: PathsByObject = {};
  const steadyHashes: Record<string, string> = {};
  for (const [index, [key, { object }]] of [...byDefinition(first, (each) => each.object)].entries()) {
    // An object with a random name can only be paired by its position.
    const other = (seconds.get(key) ?? second[index])?.object;
    if (!other || jsonEqual(object, other)) continue;
    const others = leavesOf(other);
    const differing = [...leavesOf(object)].filter(([text, { value }]) => !jsonEqual(value, others.get(text)?.value));
    const steady = differing.flatMap(([text, { path, value }]) => {
      const decoded = (data: Json = ''): Json =>
        isSecret(object) && path[0] === 'data' ? Buffer.from(String(data), 'base64').toString('latin1') : data;
      return steadyParts(decoded(value), decoded(others.get(text)?.value));
    });
    // Hooks that share a name add to one entry.
    const id = objectId(object);
    unstablePaths[id] = [
      ...new Set([...(unstablePaths[id] ?? []), ...differing.map(([, { path }]) => formatPath(path))]),
    ];
    steadyHashes[id] = hashJson(id in steadyHashes ? [steadyHashes[id], steady] : steady);
  }
  return { unstablePaths, steadyHashes };
}

export function withoutPaths(object: KubeObject, paths: FieldPath[]): KubeObject {
  return paths.reduce((result, path) => withValueAt(result, path, undefined), object);
}

/** Equal for any two renders of one source. */
export function sourceHashOf(
  objects: RenderedObject[],
  { unstablePaths = {}, steadyHashes }: Partial<Instability>,
): string {
  return hashJson(
    objects.map(({ object }) => {
      const id = objectId(object);
      return id in unstablePaths ? [withoutPaths(object, pathsIn(unstablePaths, id)), steadyHashes?.[id]] : object;
    }),
  );
}
