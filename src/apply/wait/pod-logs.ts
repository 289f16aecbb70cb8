import { RE2JS } from 're2js';
import { messageOf } from '../../base/errors.ts';
import { stringAt } from '../../base/json.ts';
import type { LogRequest } from '../../kube/cluster.ts';
import { failedWith } from '../../kube/kube-error.ts';
import type { LogFilter } from '../../objects/annotations/directives.ts';
import type { KubeObject } from '../../objects/object.ts';
import type { TrackingContext } from './object-states.ts';
import { containerStatuses } from './pod-status.ts';

const TAIL_SEARCHED = 500;
const TAIL_SHOWN = 20;
const RECONNECT_MS = 2000;
/** When the log of a run is gone, the kubelet answers with status 200 and one of these errors in its place. */
const LOG_IS_GONE = /^(unable to retrieve container logs for \S+:\/\/|failed to try resolving symlinks in path ")/;

type Range = Pick<LogRequest, 'sinceTime' | 'tailLines' | 'previous' | 'follow'>;

/** The log of one run of a container. */
interface Stream {
  pod: KubeObject;
  container: string;
  range: Range;
  /** How many lines of `range` were read. They are skipped after a reconnect. */
  position: number;
  reading?: Promise<void>;
}

/** Which of a container's lines may be shown; undefined when none may. */
export function lineFilter(filter: LogFilter, container: string): ((line: string) => boolean) | undefined {
  const excluded = filter.skipContainers.includes(container) || filter.onlyContainers?.includes(container) === false;
  if (filter.skip || filter.replicas === 0 || excluded) return undefined;
  const compile = (...sources: (string | undefined)[]): RE2JS[] => sources.flatMap((s) => (s ? RE2JS.compile(s) : []));
  const keep = compile(filter.keep, filter.keepByContainer.get(container));
  const drop = compile(filter.drop, filter.dropByContainer.get(container));
  return (line) => keep.every((re) => re.matcher(line).find()) && !drop.some((re) => re.matcher(line).find());
}

/** The logs of one object's pods. A log that cannot be read never fails a wait. */
export class PodLogs {
  readonly #context: TrackingContext;
  readonly #filter: LogFilter;
  readonly #range: Range;
  readonly #onLine: () => void;
  /** The UIDs of the pods whose logs are shown. */
  readonly #chosen = new Set<string | undefined>();
  readonly #streams = new Map<string, Stream>();
  #running = new Set<Stream>();
  forbidden = false;

  constructor(context: TrackingContext, filter: LogFilter, range: Range, onLine: () => void) {
    this.#context = context;
    this.#filter = filter;
    this.#range = range;
    this.#onLine = onLine;
  }

  /** Starts printing every container run among `pods` that is not printed yet. */
  follow(pods: KubeObject[], signal: AbortSignal): void {
    // Only `replicas` pods are shown. One that failed or was deleted no longer counts, so its replacement is shown.
    const isShown = (pod: KubeObject): boolean =>
      this.#chosen.has(pod.metadata.uid) && stringAt(pod, 'status', 'phase') !== 'Failed';
    this.#running = new Set();
    for (const pod of pods) {
      const { uid } = pod.metadata;
      const runs = containerStatuses(pod).filter(({ hasRun }) => hasRun);
      if (runs.length > 0 && pods.filter(isShown).length < this.#filter.replicas) this.#chosen.add(uid);
      for (const { name, restarts, runningSince } of this.#chosen.has(uid) ? runs : []) {
        const key = `${uid}/${name}/${restarts}`;
        const stream = this.#streams.get(key) ?? { pod, container: name, range: this.#range, position: 0 };
        stream.reading ??= this.#print(stream, signal);
        this.#streams.set(key, stream);
        if (runningSince) this.#running.add(stream);
      }
    }
  }

  /** Resolves when every stream has ended. */
  async drained(): Promise<void> {
    await Promise.all([...this.#streams.values()].map(({ reading }) => reading));
  }

  /**
   * The container's last lines that pass the filters. If it has just restarted after a failure, reads the failed run.
   */
  async tail(pod: KubeObject, container: string, signal: AbortSignal): Promise<string[]> {
    const status = containerStatuses(pod).find(({ name }) => name === container);
    const passes = lineFilter(this.#filter, container);
    if (!passes || !status?.hasRun) return [];
    const lines: string[] = [];
    const readRun = async (previous: boolean): Promise<void> => {
      for await (const line of this.#read(pod, container, { tailLines: TAIL_SEARCHED, previous }, signal))
        lines.push(line);
    };
    const hasRestarted = Boolean(status.runningSince && status.problem);
    await readRun(hasRestarted);
    // The kubelet keeps only one ended run, and the container may have crashed or restarted since `pod` was read.
    if (lines.length === 0 && status.restarts > 0) await readRun(!hasRestarted);
    return lines.filter(passes).slice(-TAIL_SHOWN);
  }

  async #print(stream: Stream, signal: AbortSignal): Promise<void> {
    const { pod, container, range } = stream;
    const passes = lineFilter(this.#filter, container);
    if (!passes) return;
    let position = 0;
    for await (const line of this.#read(pod, container, { ...range, follow: true }, signal)) {
      if (++position <= stream.position) continue;
      stream.position = position;
      this.#onLine();
      if (passes(line)) this.#context.log.info(`${pod.metadata.name}/${container} | ${line}`);
    }
    // `tailLines` would select other lines after a reconnect, so resume by time instead.
    if (range.tailLines) Object.assign(stream, { range: { sinceTime: new Date().toISOString() }, position: 0 });
    // Reconnect if the container still runs, since load balancers drop idle connections.
    setTimeout(() => {
      if (this.#running.has(stream) && !signal.aborted && !this.forbidden) stream.reading = this.#print(stream, signal);
    }, RECONNECT_MS).unref();
  }

  async *#read(pod: KubeObject, container: string, range: Range, signal: AbortSignal): AsyncGenerator<string> {
    const { namespace = '', name } = pod.metadata;
    try {
      let isFirst = true;
      for await (const line of this.#context.cluster.logs({ ...range, namespace, pod: name, container }, signal)) {
        if (isFirst && LOG_IS_GONE.test(line)) throw new Error(line);
        isFirst = false;
        yield line;
      }
    } catch (thrown) {
      this.forbidden ||= failedWith(thrown, 'forbidden');
      this.#context.log.debug(`cannot read the log of ${name}/${container}: ${messageOf(thrown)}`);
    }
  }
}
