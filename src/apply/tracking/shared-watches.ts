import { EventEmitter, on, setMaxListeners } from 'node:events';
import type { Cluster, Scope, WatchEvent } from '../../kube/cluster.ts';
import type { KubeObject } from '../../model/object.ts';

/** Objects by name, kept current by the events of one watch. */
export class WatchedSet extends Map<string, KubeObject> {
  absorb(event: WatchEvent): void {
    if (event.type === 'snapshot') {
      this.clear();
      for (const object of event.objects) this.set(object.metadata.name, object);
    } else if (event.type === 'deleted') this.delete(event.object.metadata.name);
    else this.set(event.object.metadata.name, event.object);
  }
}

interface Feed {
  emitter: EventEmitter;
  stop: AbortController;
  /** Absent until the first snapshot. */
  objects?: WatchedSet;
  readers: number;
}

/** One watch per kind and namespace, however many waits read it. It ends with its last reader. */
export class SharedWatches {
  readonly #cluster: Cluster;
  readonly #feeds = new Map<string, Feed>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** As `Cluster.watch`, but it throws when `signal` aborts. */
  async *watch({ apiVersion, kind, namespace }: Scope, signal: AbortSignal): AsyncGenerator<WatchEvent> {
    signal.throwIfAborted();
    const key = `${apiVersion}/${kind}/${namespace ?? ''}`;
    const feed = this.#feeds.get(key) ?? this.#open(key, { apiVersion, kind, namespace });
    const events = on(feed.emitter, 'event', { signal });
    feed.readers++;
    try {
      if (feed.objects) yield { type: 'snapshot', objects: [...feed.objects.values()] };
      for await (const [event] of events) yield event as WatchEvent;
    } finally {
      if (--feed.readers === 0) this.#end(key, feed);
      await events.return?.();
    }
  }

  #open(key: string, scope: Scope): Feed {
    const feed: Feed = { emitter: new EventEmitter(), stop: new AbortController(), readers: 0 };
    setMaxListeners(0, feed.emitter);
    this.#feeds.set(key, feed);
    this.#pump(scope, feed).catch((thrown: unknown) => {
      this.#end(key, feed);
      if (feed.emitter.listenerCount('error') > 0) feed.emitter.emit('error', thrown);
    });
    return feed;
  }

  async #pump(scope: Scope, feed: Feed): Promise<void> {
    for await (const event of this.#cluster.watch(scope, feed.stop.signal)) {
      feed.objects ??= new WatchedSet();
      feed.objects.absorb(event);
      feed.emitter.emit('event', event);
    }
  }

  #end(key: string, feed: Feed): void {
    feed.stop.abort();
    if (this.#feeds.get(key) === feed) this.#feeds.delete(key);
  }
}
