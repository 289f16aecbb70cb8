import { EventEmitter, on } from 'node:events';
import type { Cluster, Scope, WatchEvent } from '../../kube/cluster.ts';
import type { KubeObject } from '../../objects/object.ts';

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

type Filter = (object: KubeObject) => boolean;

interface Feed {
  /** Its kind and namespace. */
  group: string;
  readers: Map<EventEmitter, Filter>;
  stop: AbortController;
  /** Absent until the first snapshot. */
  objects?: WatchedSet;
}

function deliver(event: WatchEvent, reader: EventEmitter, wanted: Filter): void {
  if (event.type === 'snapshot') reader.emit('event', { ...event, objects: event.objects.filter(wanted) });
  else if (wanted(event.object)) reader.emit('event', event);
}

/**
 * Up to this many selectors per kind and namespace get their own watch, so that a few waits do not download a crowded
 * namespace. Further waits share one watch without a selector.
 */
const NARROW_WATCHES = 3;

/** Shares watches between waits. A watch ends when its last reader leaves. */
export class SharedWatches {
  readonly #cluster: Cluster;
  readonly #feeds = new Map<string, Feed>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Like `Cluster.watch`, but throws when `signal` aborts. Selectors may be ignored, so `wanted` must filter too. */
  async *watch(scope: Scope, wanted: Filter, signal: AbortSignal): AsyncGenerator<WatchEvent> {
    const reader = new EventEmitter();
    const events = on(reader, 'event', { signal });
    const [key, feed] = this.#feedFor(scope);
    feed.readers.set(reader, wanted);
    if (feed.objects) deliver({ type: 'snapshot', objects: [...feed.objects.values()] }, reader, wanted);
    try {
      for await (const [event] of events) yield event as WatchEvent;
    } finally {
      feed.readers.delete(reader);
      if (feed.readers.size === 0) this.#end(key, feed);
    }
  }

  #feedFor({ apiVersion, kind, namespace, labelSelector, fieldSelector }: Scope): [string, Feed] {
    const group = `${apiVersion}/${kind}/${namespace ?? ''}`;
    const selectors = [labelSelector, fieldSelector].filter(Boolean).join(';');
    const siblings = [...this.#feeds.values()].filter((feed) => feed.group === group);
    const isNarrow = selectors !== '' && !this.#feeds.has(group) && siblings.length < NARROW_WATCHES;
    const key = isNarrow ? `${group}?${selectors}` : group;
    const scope = { apiVersion, kind, namespace, ...(isNarrow ? { labelSelector, fieldSelector } : {}) };
    return [key, this.#feeds.get(key) ?? this.#open(key, group, scope)];
  }

  #open(key: string, group: string, scope: Scope): Feed {
    const feed: Feed = { group, readers: new Map(), stop: new AbortController() };
    this.#feeds.set(key, feed);
    this.#pump(scope, feed).catch((thrown: unknown) => {
      this.#end(key, feed);
      // Skip a reader that has just aborted: an error event without a listener would throw.
      for (const reader of feed.readers.keys()) if (reader.listenerCount('error') > 0) reader.emit('error', thrown);
    });
    return feed;
  }

  async #pump(scope: Scope, feed: Feed): Promise<void> {
    for await (const event of this.#cluster.watch(scope, feed.stop.signal)) {
      feed.objects ??= new WatchedSet();
      feed.objects.absorb(event);
      for (const [reader, wanted] of feed.readers) deliver(event, reader, wanted);
    }
  }

  #end(key: string, feed: Feed): void {
    feed.stop.abort();
    if (this.#feeds.get(key) === feed) this.#feeds.delete(key);
  }
}
