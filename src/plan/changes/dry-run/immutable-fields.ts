// Names the fields behind a refusal of an immutable change. The server often names only `spec` or `spec.template`.

import { enumerate } from '../../../base/enumerate.ts';
import { dig, isMap, type Json, jsonEqual } from '../../../base/json.ts';
import { formatPath, listKeyOf } from '../../../objects/field-path.ts';
import { groupKindOf } from '../../../objects/object.ts';
import { rejectionOf, type WriteChange } from '../../change.ts';

type RefusedWrite = Pick<WriteChange, 'ref' | 'live' | 'preview' | 'dryRun'>;

/** What may change in the kinds whose whole `spec` the server names. Matched against paths without list items. */
const MUTABLE: Record<string, RegExp> = {
  'StatefulSet.apps':
    /^spec\.(replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRetentionPolicy|minReadySeconds)\b/,
  PersistentVolumeClaim: /^spec\.(resources\.requests|volumeAttributesClassName)\b/,
  Pod: /^spec\.((initC|c)ontainers\.image|activeDeadlineSeconds|tolerations)\b/,
};

function changedPaths(before: Json | undefined, after: Json | undefined, path: string): string[] {
  if (jsonEqual(before, after)) return [];
  if (isMap(before) && isMap(after)) {
    return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((field) => {
      const step = formatPath([field]);
      const inner = path && !step.startsWith('[') ? `${path}.${step}` : path + step;
      return changedPaths(dig(before, field), dig(after, field), inner);
    });
  }
  if (!Array.isArray(before) || !Array.isArray(after) || before.length !== after.length) return [path];
  const key = listKeyOf(after);
  if (!after.every(isMap) || (key && after.some((item, index) => dig(item, key) !== dig(before[index], key))))
    return [path];
  return after.flatMap((item, index) => {
    const step = key ? formatPath([{ key, value: String(dig(item, key)) }]) : `[${index}]`;
    return changedPaths(before[index], item, path + step);
  });
}

/** The changed fields inside those that the server named, or else the server's own names. */
export function immutableFieldsOf(change: RefusedWrite): string[] {
  const { ref, live, preview } = change;
  const withoutItems = (path: string): string => path.replace(/\[[^\]]*\]/g, '');
  const mutable = MUTABLE[groupKindOf(ref)];
  const changed = changedPaths(live, preview, '').filter((path) => !mutable?.test(withoutItems(path)));
  const fields = (rejectionOf(change)?.fields ?? []).flatMap((field) => {
    const inside = changed.filter((path) => `${withoutItems(path)}.`.startsWith(`${withoutItems(field)}.`));
    return inside.length > 0 ? inside : [field];
  });
  return [...new Set(fields)];
}

export function describeImmutableFields(change: RefusedWrite): string {
  return enumerate(immutableFieldsOf(change)) || 'a field';
}
