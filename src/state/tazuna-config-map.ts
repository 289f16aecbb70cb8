import { hashJson, mapAt, parseJsonMap, stringAt } from '../base/json.ts';
import type { Log } from '../base/log.ts';
import type { Cluster } from '../kube/cluster.ts';
import { failedWith, KubeError } from '../kube/kube-error.ts';
import { ANNOTATION_PREFIX, groupKindOf, type KubeObject, type ObjectRef, refOf } from '../objects/object.ts';
import { AS_TAZUNA, damaged, listState } from './format.ts';
import { decodeKey, encodeKey, refOfKey, type TazunaEntry } from './tazuna-entries.ts';

/** One manifest's state in Go Tazuna's format. */
export interface TazunaState {
  entries: TazunaEntry[];
  lastSyncedAt: string;
  commit: string;
  /** False when Go Tazuna saved it last. */
  writtenByUs: boolean;
  /** Of the ConfigMap, so that it can be replaced without another read. */
  metadata?: KubeObject['metadata'];
}

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const NAME_PREFIX = 'tazuna-state-';
const METADATA_KEY = '_metadata';
/**
 * A hash of the data that we wrote. Go Tazuna replaces the data and keeps annotations, so a mismatch means it wrote
 * last.
 */
const DATA_HASH_ANNOTATION = `${ANNOTATION_PREFIX}exported`;

/** By manifest name. */
export async function readTazunaStates(cluster: Cluster, namespace: string): Promise<Map<string, TazunaState>> {
  const [configMaps, discovery] = await Promise.all([
    listState(cluster, { ...CONFIG_MAP, namespace }),
    cluster.discovery(),
  ]);
  const clusterScoped = new Set(discovery.resources.filter(({ namespaced }) => !namespaced).map(groupKindOf));
  return new Map(
    configMaps
      .filter(({ metadata }) => metadata.name.startsWith(NAME_PREFIX))
      .map((configMap) => [configMap.metadata.name.slice(NAME_PREFIX.length), stateOf(configMap, clusterScoped)]),
  );
}

function stateOf(configMap: KubeObject, clusterScoped: Set<string>): TazunaState {
  const data = mapAt(configMap, 'data');
  const entryOf = (encoded: string): TazunaEntry => {
    const key = decodeKey(encoded);
    const ref = refOfKey(key);
    const hash = stringAt(parseJsonMap(stringAt(data, encoded) ?? ''), 'contentHash');
    if (!ref || hash === undefined) throw damaged(refOf(configMap), `the entry ${encoded} cannot be read`);
    // A cluster-scoped object's key may hold the manifest's default namespace.
    if (clusterScoped.has(groupKindOf(ref))) delete ref.namespace;
    return { ref, key, hash };
  };
  const metadata = parseJsonMap(stringAt(data, METADATA_KEY) ?? '{}');
  if (!metadata) throw damaged(refOf(configMap), `${METADATA_KEY} is not JSON`);
  return {
    entries: Object.keys(data)
      .filter((key) => key !== METADATA_KEY)
      .map(entryOf),
    lastSyncedAt: stringAt(metadata, 'lastSyncedAt') ?? '',
    commit: stringAt(metadata, 'gitCommitHash') ?? '',
    writtenByUs: configMap.metadata.annotations?.[DATA_HASH_ANNOTATION] === hashJson(data),
    metadata: configMap.metadata,
  };
}

function configMapRef(namespace: string, manifestName: string): ObjectRef {
  return { ...CONFIG_MAP, namespace, name: NAME_PREFIX + manifestName };
}

/**
 * Warns if the server refuses the ConfigMap, as it does one that is too large. It is only an export.
 * `known` is the manifest's state as last read. If that is out of date, the write costs two more requests.
 */
export async function writeTazunaState(
  cluster: Cluster,
  namespace: string,
  manifestName: string,
  entries: TazunaEntry[],
  commit: string | undefined,
  log: Log,
  known?: TazunaState,
): Promise<void> {
  const ref = configMapRef(namespace, manifestName);
  const lastSyncedAt = new Date().toISOString().replace(/\.\d+Z$/, 'Z');
  const data = {
    [METADATA_KEY]: JSON.stringify({ gitCommitHash: commit ?? '', lastSyncedAt }),
    ...Object.fromEntries(entries.map(({ key, hash }) => [encodeKey(key), JSON.stringify({ contentHash: hash })])),
  };
  const writeOver = (live: KubeObject['metadata'] | undefined): Promise<KubeObject> => {
    const annotations = { ...live?.annotations, [DATA_HASH_ANNOTATION]: hashJson(data) };
    const configMap = { ...CONFIG_MAP, metadata: { ...live, namespace, name: ref.name, annotations }, data };
    return live ? cluster.replace(configMap, AS_TAZUNA) : cluster.create(configMap, AS_TAZUNA);
  };
  try {
    await writeOver(known?.metadata).catch(async (thrown: unknown) => {
      if (!failedWith(thrown, 'conflict', 'not-found')) throw thrown;
      await writeOver((await cluster.get(ref))?.metadata);
    });
  } catch (thrown) {
    if (!(thrown instanceof KubeError)) throw thrown;
    log.warn(`The state of "${manifestName}" was not exported for Go Tazuna. ${thrown.message}`);
  }
}

export async function deleteTazunaState(cluster: Cluster, namespace: string, manifestName: string): Promise<void> {
  await cluster.delete(configMapRef(namespace, manifestName));
}
