import type { Cluster } from '../kube/cluster.ts';
import { openState, type StateStore } from './store.ts';
import { readTazunaStates, type TazunaState } from './tazuna-config-map.ts';

/** All that one state namespace holds. */
export interface State {
  store: StateStore;
  /** The ConfigMaps in Go Tazuna's format, by manifest name. */
  tazuna: ReadonlyMap<string, TazunaState>;
}

export async function readState(cluster: Cluster, stateNamespace: string): Promise<State> {
  const [store, tazuna] = await Promise.all([
    openState(cluster, stateNamespace),
    readTazunaStates(cluster, stateNamespace),
  ]);
  return { store, tazuna };
}
