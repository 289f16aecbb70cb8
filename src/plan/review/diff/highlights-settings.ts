// Names the settings that an update changes: the keys of a ConfigMap or Secret, variables, requests and limits.

import { enumerate } from '../../../base/enumerate.ts';
import { canonicalJson, dig, type Json, type JsonMap, mapAt, mapsAt } from '../../../base/json.ts';
import { HASH_SUFFIX } from '../../../objects/hash-suffix.ts';
import { containersOf, groupKindOf, isSecret, type KubeObject } from '../../../objects/object.ts';
import { type Finder, podSpecIn } from './highlight-finder.ts';

const MOST_NAMES = 4;

/** Such as `changes env A, B` and `adds env C`. Values are compared, and never shown. */
function changedNames(before: Map<string, string>, after: Map<string, string>, noun = ''): string[] {
  const lists = {
    changes: [...after.keys()].filter((name) => before.has(name) && before.get(name) !== after.get(name)),
    adds: [...after.keys()].filter((name) => !before.has(name)),
    removes: [...before.keys()].filter((name) => !after.has(name)),
  };
  return Object.entries(lists).flatMap(([verb, names]) =>
    names.length > 0 ? [`${verb} ${noun && `${noun} `}${enumerate(names, MOST_NAMES)}`] : [],
  );
}

function entriesOf(object: JsonMap): Map<string, string> {
  const entries = ['data', 'binaryData', 'stringData'].flatMap((field) => Object.entries(mapAt(object, field)));
  return new Map(entries.map(([key, value]) => [key, canonicalJson(value)]));
}

export const dataKeys: Finder = (before, after) =>
  before && (groupKindOf(after) === 'ConfigMap' || isSecret(after))
    ? changedNames(entriesOf(before), entriesOf(after))
    : [];

interface ContainerPair {
  old: JsonMap;
  next: JsonMap;
  /** ` of NAME` if the pod has several containers, else empty. */
  place: string;
}

/** The containers that both sides have. */
function containerPairs(before: JsonMap | undefined, after: KubeObject): ContainerPair[] {
  const previous = new Map(containersOf(podSpecIn(before, after)).map((container) => [container.name, container]));
  const containers = containersOf(podSpecIn(after, after));
  return containers.flatMap((next) => {
    const old = previous.get(next.name);
    return old ? [{ old, next, place: containers.length > 1 ? ` of ${next.name}` : '' }] : [];
  });
}

/** A generated ConfigMap gets a new name when any of its keys changes, so that name says nothing about one variable. */
function withoutHash(key: string, value: Json): Json {
  return key === 'name' && typeof value === 'string' ? value.replace(HASH_SUFFIX, '') : value;
}

function variablesOf(container: JsonMap): Map<string, string> {
  return new Map(
    mapsAt(container, 'env').map(({ name, value, valueFrom }) => [
      String(name),
      JSON.stringify([value ?? '', JSON.parse(canonicalJson(valueFrom ?? null), withoutHash)]),
    ]),
  );
}

export const variables: Finder = (before, after) =>
  containerPairs(before, after).flatMap(({ old, next, place }) =>
    changedNames(variablesOf(old), variablesOf(next), 'env').map((text) => text + place),
  );

function changedAmounts({ old, next, place }: ContainerPair): string[] {
  return Object.entries({ requests: 'request', limits: 'limit' }).flatMap(([field, word]) => {
    const [from, to] = [mapAt(old, 'resources', field), mapAt(next, 'resources', field)];
    return Object.keys({ ...from, ...to }).flatMap((resource) => {
      const [was, is] = [from, to].map((amounts) => String(dig(amounts, resource) ?? 'unset'));
      return was === is ? [] : [`${resource} ${word}${place} ${was} → ${is}`];
    });
  });
}

/** A claim, and most operators' resources, keep their requests in `spec.resources`. */
export const resources: Finder = (before, after) => {
  if (!before) return [];
  const own = { old: mapAt(before, 'spec'), next: mapAt(after, 'spec'), place: '' };
  return [own, ...containerPairs(before, after)].flatMap(changedAmounts);
};
