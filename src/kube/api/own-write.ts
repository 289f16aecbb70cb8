import { dig, isMap, type Json, jsonEqual } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';

/** Whether `live` is the result of creating `sent`. If so, a retry conflicted with its own first try. */
export function isResultOfCreate(sent: KubeObject, live: KubeObject): boolean {
  return !live.metadata.deletionTimestamp && contains(live, { ...sent, status: undefined });
}

/** The same for a replacement, which may also have removed fields. */
export function isResultOfReplace(sent: KubeObject, live: KubeObject): boolean {
  const content = ({ metadata: { labels = {}, annotations = {} }, ...rest }: KubeObject): Json => ({
    ...rest,
    status: undefined,
    metadata: { labels, annotations },
  });
  return jsonEqual(content(sent), content(live));
}

/** Whether `live` has every field of `sent`. The server may have added defaults and dropped empty values. */
function contains(live: Json | undefined, sent: Json | undefined): boolean {
  if (Array.isArray(sent)) return sent.every((item, i) => contains(Array.isArray(live) ? live[i] : undefined, item));
  if (isMap(sent)) return Object.entries(sent).every(([key, value]) => contains(dig(live, key), value));
  return sent === undefined || sent === null || sent === live || (!sent && live === undefined);
}
