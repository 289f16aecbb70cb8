// One place that the project deploys to, and what the model knows of it.
import type { Loose } from '../../support/api.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { type Cluster, EMPTY_CLUSTER, readCluster } from './cluster.ts';
import { placeOf } from './fleet.ts';
import { Memory } from './memory.ts';
import { objectOf, type Place } from './project.ts';

export class Target {
  readonly memory = new Memory();
  readonly place: Place;
  /** As the last step left it. */
  cluster: Cluster = EMPTY_CLUSTER;
  #proxy?: ReturnType<Sandbox['faultProxy']>;

  /** `name` is the environment's, and empty in a project that has none. */
  constructor(
    readonly sandbox: Sandbox,
    readonly name: string,
  ) {
    this.place = name ? placeOf(sandbox, name) : sandbox;
  }

  proxy(): ReturnType<Sandbox['faultProxy']> {
    this.#proxy ??= this.sandbox.faultProxy();
    return this.#proxy;
  }

  read(): Promise<Cluster> {
    return readCluster(this.sandbox.api, this.place);
  }

  /** Makes the namespace, with an object in it that is not ours. */
  async prepare(): Promise<void> {
    const { api } = this.sandbox;
    const { namespace } = this.place;
    await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    await api.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace } });
    await this.#addStranger('map-stranger');
  }

  /** `replace` deletes the object, and puts a stranger's in its place. */
  async meddle(name: string, how: 'edit' | 'delete' | 'replace'): Promise<void> {
    const { api } = this.sandbox;
    const object = this.#objectWith(name, 'meddled');
    this.memory.disturbances++;
    await (how === 'edit' ? api.patch(object, { data: object.data }) : api.delete(object));
    if (how === 'replace') await this.#addStranger(name);
    else this.cluster = await this.read();
  }

  #objectWith(name: string, value: string): Loose {
    const object = objectOf({ name, manifest: '', values: { ALPHA: value } });
    return { ...object, metadata: { ...object.metadata, namespace: this.place.namespace } };
  }

  async #addStranger(name: string): Promise<void> {
    const { metadata } = await this.sandbox.api.create(this.#objectWith(name, 'foreign'));
    this.memory.strangers.add(metadata.uid);
    this.memory.mayStay.add(name);
    this.cluster = await this.read();
  }
}
