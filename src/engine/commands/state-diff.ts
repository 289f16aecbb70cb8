// Compares the render with the state in Go Tazuna's format, without looking at live objects.

import { tazunaEntriesOf } from '../../apply/exports.ts';
import { jsonEqual } from '../../base/json.ts';
import { typeInfoOf } from '../../config/manifest-types.ts';
import type { DesiredManifest } from '../../desired/manifest.ts';
import { sourcesById } from '../../desired/object.ts';
import { refId } from '../../objects/object.ts';
import { isContentHashOf, type TazunaEntry } from '../../state/tazuna-entries.ts';
import type { Session } from '../session/session.ts';

interface StateDifference extends TazunaEntry {
  status: 'added' | 'modified' | 'removed' | 'always-sync';
}

const STATUS_ORDER: StateDifference['status'][] = ['added', 'modified', 'removed', 'always-sync'];

export function stateDifferences({ tazuna }: Session, desired: DesiredManifest): StateDifference[] {
  const stored = new Map(tazuna.get(desired.manifest.name)?.entries.map((entry) => [entry.key, entry]));
  const rendered = tazunaEntriesOf(desired);
  const [before, after] = [sourcesById(desired.history.previous), sourcesById(desired.content)];
  const statusOf = ({ key, hash, ref }: TazunaEntry): StateDifference['status'] | undefined => {
    if (typeInfoOf(desired.manifest).providerValues === 'all') return 'always-sync';
    const storedHash = stored.get(key)?.hash;
    if (storedHash === undefined) return 'added';
    // The entry of a cluster-scoped object may have the default namespace.
    const id = after.has(refId(ref)) ? refId(ref) : refId({ ...ref, namespace: undefined });
    const object = after.get(id);
    // Our hash of a Secret covers only its key, so compare with the stored revision. Go Tazuna's hash covers the
    // content.
    const isSame =
      storedHash === hash
        ? !before.has(id) || jsonEqual(before.get(id), object)
        : object && isContentHashOf(storedHash, object, desired.manifest.defaultNamespace);
    return isSame ? undefined : 'modified';
  };
  const keys = new Set(rendered.map(({ key }) => key));
  const differences = [
    ...rendered.map((entry) => ({ ...entry, status: statusOf(entry) })),
    ...[...stored.values()].map((entry) => ({ ...entry, status: keys.has(entry.key) ? undefined : 'removed' })),
  ].toSorted((a, b) => (a.key < b.key ? -1 : 1));
  return STATUS_ORDER.flatMap((status) =>
    differences.filter((entry) => entry.status === status).map((entry) => ({ ...entry, status })),
  );
}
