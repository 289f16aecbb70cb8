import { RE2JS } from 're2js';
import type { LogRequest } from '../../kube/cluster.ts';
import type { LogFilter } from '../../model/directives.ts';
import { messageOf } from '../../model/errors.ts';
import { stringAt } from '../../model/json.ts';
import type { KubeObject } from '../../model/object.ts';
import type { TrackingContext } from './object-states.ts';
import { containerStatuses } from './pod-status.ts';

const TAIL_SEARCHED = 500;
const TAIL_SHOWN = 20;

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
  readonly #range: Pick<LogRequest, 'sinceTime' | 'tailLines'>;
  readonly #onLine: () => void;
  /** The UIDs of the pods whose logs are shown. */
  readonly #chosen = new Set<string | undefined>();
  /** One per run of a container. */
  readonly #streams = new Map<string, Promise<void>>();

  constructor(
    context: TrackingContext,
    filter: LogFilter,
    range: Pick<LogRequest, 'sinceTime' | 'tailLines'>,
    onLine: () => void,
  ) {
    this.#context = context;
    this.#filter = filter;
    this.#range = range;
    this.#onLine = onLine;
  }

  /** Starts printing every container run among `pods` that is not printed yet. */
  follow(pods: KubeObject[], signal: AbortSignal): void {
    // A pod that failed or went away gives its place to its successor.
    const holdsPlace = (pod: KubeObject): boolean =>
      this.#chosen.has(pod.metadata.uid) && stringAt(pod, 'status', 'phase') !== 'Failed';
    for (const pod of pods) {
      const { uid } = pod.metadata;
      const runs = containerStatuses(pod).filter(({ hasRun }) => hasRun);
      if (runs.length > 0 && pods.filter(holdsPlace).length < this.#filter.replicas) this.#chosen.add(uid);
      for (const { name, restarts } of this.#chosen.has(uid) ? runs : []) {
        const key = `${uid}/${name}/${restarts}`;
        if (!this.#streams.has(key)) this.#streams.set(key, this.#print(pod, name, signal));
      }
    }
  }

  /** Resolves when every stream has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.#streams.values());
  }

  /** The container's last lines that pass the filters: of its previous run, if the current one has only just begun. */
  async tail(pod: KubeObject, container: string, signal: AbortSignal): Promise<string[]> {
    const status = containerStatuses(pod).find(({ name }) => name === container);
    const lines: string[] = [];
    const range = { tailLines: TAIL_SEARCHED, previous: Boolean(status?.runningSince && status.problem) };
    if (status?.hasRun) for await (const line of this.#read(pod, container, range, signal)) lines.push(line);
    return lines.slice(-TAIL_SHOWN);
  }

  async #print(pod: KubeObject, container: string, signal: AbortSignal): Promise<void> {
    for await (const line of this.#read(pod, container, { ...this.#range, follow: true }, signal)) {
      this.#context.log.info(`${pod.metadata.name}/${container} | ${line}`);
    }
  }

  async *#read(
    { metadata: { namespace = '', name: pod } }: KubeObject,
    container: string,
    range: Partial<LogRequest>,
    signal: AbortSignal,
  ): AsyncGenerator<string> {
    const passes = lineFilter(this.#filter, container);
    if (!passes) return;
    try {
      for await (const line of this.#context.cluster.logs({ ...range, namespace, pod, container }, signal)) {
        this.#onLine();
        if (passes(line)) yield line;
      }
    } catch (thrown) {
      if (!signal.aborted) this.#context.log.debug(`cannot read the log of ${pod}/${container}: ${messageOf(thrown)}`);
    }
  }
}
