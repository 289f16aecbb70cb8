// A plan must have the same fingerprints at any `.Release.Revision`, so objects are reviewed as they are at revision 1.
import { dig, isMap, type Json, type JsonMap, jsonEqual } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { RenderedObject } from '../../objects/rendered.ts';
import { byDefinition } from './repeats.ts';

/** One value in three renders of one source: at this revision, at the next, and at revision 1. */
interface Versions {
  now: Json;
  next: Json | undefined;
  first: Json | undefined;
}

/** Turns `job-7` at revision 7 into `job-1`. Undefined unless `next` differs only by numbers that are one higher. */
function countedBack(now: Json, next: Json | undefined, revision: number): Json | undefined {
  if (typeof now === 'number') return next === now + 1 ? now + 1 - revision : undefined;
  if (typeof now !== 'string' || typeof next !== 'string') return undefined;
  const [parts, others] = [now.split(/(\d+)/), next.split(/(\d+)/)];
  const counts = (part: string, index: number): boolean =>
    part === others[index] || (index % 2 === 1 && Number(others[index]) === Number(part) + 1);
  if (parts.length !== others.length || !parts.every(counts)) return undefined;
  const back = (part: string): string =>
    String(Number(part) + 1 - revision).padStart(/^0/.test(part) ? part.length : 0, '0');
  return parts.map((part, index) => (part === others[index] ? part : back(part))).join('');
}

function mapAtFirst(now: JsonMap, next: JsonMap, first: Json | undefined, revision: number): JsonMap {
  const steady = Object.entries(now).filter(([key]) => key in next);
  const rebuilt = steady.map(([key, value]) => [
    key,
    atFirst({ now: value ?? null, next: next[key], first: dig(first, key) }, revision),
  ]);
  // Keys that contain the revision number are taken from revision 1.
  const renamed = steady.length < Object.keys(now).length && isMap(first) ? first : {};
  return Object.fromEntries([...Object.entries(renamed).filter(([key]) => !(key in next)), ...rebuilt]);
}

/** `now` as at revision 1. Only values that differ in `next` are replaced, so what revision 1 lacks is still reviewed. */
function atFirst({ now, next, first }: Versions, revision: number): Json {
  if (jsonEqual(now, next)) return now;
  if (isMap(now) && isMap(next)) return mapAtFirst(now, next, first, revision);
  if (Array.isArray(now) && Array.isArray(next) && now.length === next.length) {
    const firsts = Array.isArray(first) ? first : [];
    return now.map((item, index) => atFirst({ now: item, next: next[index], first: firsts[index] }, revision));
  }
  return countedBack(now, next, revision) ?? first ?? '';
}

type Definitions = Map<string, RenderedObject>;

function definitionsOf(objects: RenderedObject[]): Definitions {
  return byDefinition(objects, ({ object }) => object);
}

/** Finds each definition in another render. If its name contains the revision, it is paired by kind and position. */
function partnersIn(other: RenderedObject[], now: Definitions, next: Definitions): (KubeObject | undefined)[] {
  const others = definitionsOf(other);
  const unpaired = [...others].filter(([key]) => !now.has(key)).map(([, { object }]) => object);
  return [...now].map(([key, { object }]) => {
    if (others.has(key) || next.has(key)) return others.get(key)?.object;
    const index = unpaired.findIndex(({ kind }) => kind === object.kind);
    return index < 0 ? undefined : unpaired.splice(index, 1)[0];
  });
}

/** Gives `atFirstRevision` to each object of `now` that depends on the revision. */
export function withFirstRevision(
  renders: Record<keyof Versions, RenderedObject[]>,
  revision: number,
): RenderedObject[] {
  const [now, later] = [definitionsOf(renders.now), definitionsOf(renders.next)];
  const [nexts, firsts] = [partnersIn(renders.next, now, later), partnersIn(renders.first, now, later)];
  return renders.now.map((rendered, index) => {
    const next = nexts[index];
    if (!next || jsonEqual(rendered.object, next)) return rendered;
    const atFirstRevision = atFirst({ now: rendered.object, next, first: firsts[index] }, revision) as KubeObject;
    return { ...rendered, atFirstRevision };
  });
}
