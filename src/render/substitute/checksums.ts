// A chart restarts its pods through a checksum of their configuration. It computed that over the placeholders, so a
// changed value would restart no pod unless the checksum is mixed with what the placeholders became.
import { createHash } from 'node:crypto';
import { canonicalJson, dig, isMap, type Json, type JsonMap, mapAt } from '../../base/json.ts';
import { isSecret, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { mapStrings } from './map-strings.ts';

const CHECKSUM_KEY = /checksum|hash$/i;
const CHECKSUM_VALUE = /^[\da-f]{7,64}(?=\s*$)/;

/** A ConfigMap or Secret, with only the entries that substitution changed. The others may differ in every render. */
export interface SubstitutedConfig {
  name: string;
  entries: JsonMap;
}

export function substitutedConfig(before: KubeObject, after: KubeObject): SubstitutedConfig | undefined {
  if (!isSecret(after) && after.kind !== 'ConfigMap') return undefined;
  const changed = Object.entries(mapAt(after, 'data')).filter(([key, value]) => value !== dig(before, 'data', key));
  return changed.length > 0 ? { name: after.metadata.name, entries: Object.fromEntries(changed) } : undefined;
}

function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return isMap(value) || Array.isArray(value) ? Object.values(value).flatMap(stringsIn) : [];
}

/**
 * Returns the function that updates an object's checksums. They follow the configuration that the object names, and
 * any that no pod of `objects` names, since a program may read that through the API.
 */
export function checksumUpdater(
  configs: SubstitutedConfig[],
  objects: KubeObject[],
): (object: KubeObject) => KubeObject {
  const namedByPods = new Set(objects.flatMap((object) => stringsIn(podSpecOf(object))));
  return (object) => {
    if (!object.spec) return object;
    const named = new Set(stringsIn(podSpecOf(object) ?? object.spec));
    const read = configs.filter(({ name }) => named.has(name) || !namedByPods.has(name));
    if (read.length === 0) return object;
    const update = (text: string, keys: string[]): string => {
      const [key = '', parent = ''] = keys.toReversed();
      if (!/annotations$/i.test(parent) || !CHECKSUM_KEY.test(key)) return text;
      const mixed = [text, read.map(canonicalJson).sort()];
      return text.replace(CHECKSUM_VALUE, ({ length }) =>
        createHash('sha256').update(canonicalJson(mixed)).digest('hex').slice(0, length),
      );
    };
    return { ...object, spec: mapStrings(object.spec, update, String) };
  };
}
