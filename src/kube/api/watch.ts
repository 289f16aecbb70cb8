import { isMap, numberAt, parseJsonMap, stringAt } from '../../base/json.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { WatchEvent } from '../cluster.ts';
import type { HttpResponse } from '../http/channel.ts';
import { linesOf } from '../http/lines.ts';
import { KubeError } from '../kube-error.ts';
import { pause } from '../waiting.ts';

export interface Listing {
  objects: KubeObject[];
  resourceVersion: string;
  /** False when the list was cut off at the requested number of objects. */
  complete: boolean;
}

interface WatchSource {
  list(): Promise<Listing>;
  open(resourceVersion: string, timeoutSeconds: number): Promise<HttpResponse>;
  requestTimeoutMs: number;
}

/** The server is asked to end each watch this soon, so that a silent connection is known to be dead. */
const WATCH_SECONDS = 30;
const WATCH_GRACE_MS = 2000;
const SHORTEST_WATCH_MS = 250;

/** Lists, then watches from that resourceVersion, and lists again when it has expired. Ends only by throwing. */
export async function* watchEvents(source: WatchSource, signal: AbortSignal): AsyncGenerator<WatchEvent> {
  let version: string | undefined;
  for (;;) {
    const startedAt = performance.now();
    if (version === undefined) {
      const { objects, resourceVersion } = await source.list();
      version = resourceVersion;
      yield { type: 'snapshot', objects };
    }
    version = yield* follow(source, version);
    await pause(Math.max(0, SHORTEST_WATCH_MS - (performance.now() - startedAt)), signal);
  }
}

/** One connection's events. Returns the version to resume from, if there is one. */
async function* follow(source: WatchSource, from: string): AsyncGenerator<WatchEvent, string | undefined> {
  const seconds = Math.min(WATCH_SECONDS, Math.ceil(source.requestTimeoutMs / 1000));
  const response = await source.open(from, seconds).catch((thrown: unknown) => {
    if (!(thrown instanceof KubeError && thrown.status === 410)) throw thrown;
  });
  if (!response) return undefined;
  let version = from;
  for await (const line of linesOf(response, { idleMs: seconds * 1000 + WATCH_GRACE_MS })) {
    const { type, object } = parseJsonMap(line) ?? {};
    const seen = stringAt(object, 'metadata', 'resourceVersion');
    // After a 429 in the stream the watch can resume. Any other error needs a new list.
    if (type === 'ERROR' || !isMap(object) || !seen) return numberAt(object, 'code') === 429 ? version : undefined;
    version = seen;
    if (type === 'BOOKMARK') continue;
    yield { type: type === 'DELETED' ? 'deleted' : 'changed', object: object as KubeObject };
  }
  return version;
}
