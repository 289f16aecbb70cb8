import { setTimeout as sleep } from 'node:timers/promises';
import type { Api, Loose } from '../api.ts';
import { ContainerLog, type ContainerLogs } from './log-server.ts';
import { claimsAreBound } from './storage.ts';

export const NODE_NAME = 'testbed';

const FIRST_BACKOFF_MS = 300;
const SLOW_START_MS = 3000;
/** A container's start is reported as this much earlier, so that a deploy need not wait out its first seconds. */
const HEAD_START_MS = 10_000;
const WITHOUT_HEAD_START = ['fresh', 'short-lived', 'unhealthy'];

interface Exit {
  exitCode: number;
  reason: string;
}

const COMPLETED: Exit = { exitCode: 0, reason: 'Completed' };

/** `testbed/<behaviour>:<argument>`. Any other image simply works. */
function behaviourOf(container: Loose): { behaviour?: string; argument?: string } {
  const [, behaviour, argument] = /^testbed\/([a-z-]+)(?::(.+))?$/.exec(container.image) ?? [];
  return { behaviour, argument };
}

function setting(container: Loose, name: string): string | undefined {
  return container.env?.find((variable: Loose) => variable.name === name)?.value;
}

const now = (): string => new Date().toISOString();

function crashCountOf(container: Loose): number {
  const { behaviour, argument = 1 } = behaviourOf(container);
  if (['crash', 'oom', 'killed', 'relapse', 'short-lived'].includes(behaviour ?? '')) return Infinity;
  return behaviour === 'flaky' ? Number(argument) : 0;
}

/** How a crashing container ends, by its behaviour. */
const CRASHES: Record<string, Exit> = {
  oom: { exitCode: 137, reason: 'OOMKilled' },
  killed: { exitCode: 137, reason: 'Error' },
};

/** Takes one Pod through the statuses and events that a scheduler and a kubelet would report. */
export class SimulatedPod {
  readonly #api: Api;
  readonly #pod: Loose;
  readonly #logs: ContainerLogs;
  readonly #stopped = new AbortController();
  readonly #statuses = new Map<string, Loose>();
  readonly #eventCounts = new Map<string, number>();
  readonly #ownLogs: ContainerLog[] = [];
  readonly #startTime = now();
  #published: Promise<unknown> = Promise.resolve();

  constructor(api: Api, pod: Loose, logs: ContainerLogs) {
    this.#api = api;
    this.#pod = pod;
    this.#logs = logs;
    const { initContainers = [], containers } = pod.spec;
    const reason = initContainers.length > 0 ? 'PodInitializing' : 'ContainerCreating';
    for (const { name, image } of [...initContainers, ...containers]) {
      const state = { waiting: { reason } };
      this.#statuses.set(name, { name, image, imageID: '', ready: false, started: false, restartCount: 0, state });
    }
  }

  async run(): Promise<void> {
    const { initContainers = [], containers, restartPolicy } = this.#pod.spec;
    if (!this.#pod.spec.nodeName) await this.#schedule();
    if (containers.some((container: Loose) => behaviourOf(container).behaviour === 'needs-secrets')) {
      await this.#awaitSecrets();
    }
    for (const container of initContainers) {
      const sidecar = container.restartPolicy === 'Always';
      if (!(await this.#runContainer(container, !sidecar))) return;
    }
    await Promise.all(containers.map((container: Loose) => this.#runContainer(container, restartPolicy !== 'Always')));
  }

  stop(): void {
    this.#stopped.abort();
    for (const log of this.#ownLogs) log.end();
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#stopped.signal });
  }

  /** Repeats `attempt` for ever, with doubling pauses so that forgotten Pods cost nothing. */
  async #backOff(attempt: () => Promise<unknown>): Promise<never> {
    for (let pause = FIRST_BACKOFF_MS; ; pause *= 2) {
      await attempt();
      await this.#pause(pause);
    }
  }

  async #until(condition: () => Promise<unknown>): Promise<void> {
    for (let pause = 50; !(await condition()); pause *= 1.1) await this.#pause(pause);
  }

  async #schedule(): Promise<void> {
    if (this.#pod.spec.containers.some((container: Loose) => behaviourOf(container).behaviour === 'unschedulable')) {
      const message = '0/1 nodes are available: 1 Insufficient cpu.';
      const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }];
      await this.#api.patchStatus(this.#pod, { conditions });
      await this.#emit('Warning', 'FailedScheduling', message);
      await this.#backOff(async () => {});
    }
    await this.#until(() => claimsAreBound(this.#api, this.#pod, NODE_NAME));
    const { name, uid } = this.#pod.metadata;
    const binding = { metadata: { name, uid }, target: { kind: 'Node', name: NODE_NAME } };
    await this.#api.request('POST', `${await this.#api.path(this.#pod)}/binding`, binding);
  }

  /** A volume's missing Secret shows only in events. A variable's shows in the container's status too. */
  async #awaitSecrets(): Promise<void> {
    const { volumes = [], containers } = this.#pod.spec;
    const awaitSecret = async (name: string, report: (message: string) => Promise<void>): Promise<void> => {
      const exists = () =>
        this.#api.get({ apiVersion: 'v1', kind: 'Secret', namespace: this.#pod.metadata.namespace, name });
      if (!(await exists())) await report(`secret "${name}" not found`);
      await this.#until(exists);
    };
    await this.#update(containers[0].name, {});
    for (const { name, secret } of volumes.filter((volume: Loose) => volume.secret)) {
      await awaitSecret(secret.secretName, (message) =>
        this.#emit('Warning', 'FailedMount', `MountVolume.SetUp failed for volume "${name}" : ${message}`),
      );
    }
    for (const { name, envFrom = [] } of containers) {
      for (const { secretRef } of envFrom.filter((source: Loose) => source.secretRef)) {
        await awaitSecret(secretRef.name, async (message) => {
          await this.#emit('Warning', 'Failed', `Error: ${message}`, name);
          await this.#update(name, { state: { waiting: { reason: 'CreateContainerConfigError', message } } });
        });
      }
    }
  }

  /** Resolves with whether the container became ready or, if it `finishes`, exited with 0. */
  async #runContainer(container: Loose, finishes: boolean): Promise<boolean> {
    const { name, image } = container;
    if (behaviourOf(container).behaviour === 'missing') await this.#backOff(() => this.#failToPull(name, image));
    const crashes = crashCountOf(container);
    for (let restartCount = 0; ; restartCount++) {
      const log = await this.#start(container, restartCount);
      if (restartCount >= crashes) {
        await this.#work(container);
        await (finishes ? this.#exit(name, log, COMPLETED) : this.#update(name, { ready: true }));
        return true;
      }
      const lastState = await this.#crash(container, log, restartCount);
      if (this.#pod.spec.restartPolicy === 'Never') return false;
      this.#logs.set(this.#logKey(name), { current: log, previous: log });
      const waiting = { reason: 'CrashLoopBackOff', message: `back-off restarting failed container=${name}` };
      await this.#emit('Warning', 'BackOff', `Back-off restarting failed container ${name}`, name);
      // A real kubelet restarts a container at once the first time.
      if (restartCount > 0) await this.#update(name, { state: { waiting }, lastState });
      await this.#pause(FIRST_BACKOFF_MS * 2 ** restartCount);
      this.#statuses.get(name).lastState = lastState;
    }
  }

  async #crash(container: Loose, log: ContainerLog, restartCount: number): Promise<Loose> {
    const { name } = container;
    const { behaviour = '' } = behaviourOf(container);
    // A real kubelet calls a container without a readiness probe ready whenever it finds it running.
    const isReady = behaviour === 'short-lived' || (behaviour === 'relapse' && restartCount > 0);
    if (isReady) await this.#update(name, { ready: true });
    await this.#pause(Number(setting(container, 'TESTBED_DELAY_MS') ?? 50));
    if (behaviour === 'killed') {
      await this.#emit('Warning', 'Unhealthy', 'Liveness probe failed: HTTP probe failed with statuscode: 503', name);
      await this.#emit('Normal', 'Killing', `Container ${name} failed liveness probe, will be restarted`, name);
    }
    return this.#exit(name, log, CRASHES[behaviour] ?? { exitCode: 1, reason: 'Error' });
  }

  async #failToPull(name: string, image: string): Promise<void> {
    const message = `Failed to pull image "${image}": not found`;
    await this.#emit('Warning', 'Failed', message, name);
    await this.#update(name, { state: { waiting: { reason: 'ErrImagePull', message } } });
    await this.#pause(FIRST_BACKOFF_MS);
    const waiting = {
      reason: 'ImagePullBackOff',
      message: `Back-off pulling image "${image}": ErrImagePull: ${message}`,
    };
    await this.#update(name, { state: { waiting } });
  }

  #logKey(container: string): string {
    return `${this.#pod.metadata.namespace}/${this.#pod.metadata.name}/${container}`;
  }

  async #start(container: Loose, restartCount: number): Promise<ContainerLog> {
    const { name } = container;
    const log = new ContainerLog();
    const previous = restartCount > 0 ? this.#logs.get(this.#logKey(name))?.current : undefined;
    this.#logs.set(this.#logKey(name), { current: log, previous });
    this.#ownLogs.push(log);
    for (const line of setting(container, 'TESTBED_LOGS')?.split('\n') ?? []) log.print(line);
    await this.#emit('Normal', 'Started', `Started container ${name}`, name);
    const headStart = WITHOUT_HEAD_START.includes(behaviourOf(container).behaviour ?? '') ? 0 : HEAD_START_MS;
    const startedAt = new Date(Date.now() - headStart).toISOString();
    await this.#update(name, { restartCount, started: true, state: { running: { startedAt } } });
    return log;
  }

  /** The time between a container's start and its readiness or success. */
  async #work(container: Loose): Promise<void> {
    const { behaviour, argument = 'gate' } = behaviourOf(container);
    const gate = { apiVersion: 'v1', kind: 'ConfigMap', namespace: this.#pod.metadata.namespace, name: argument };
    const failProbe = (): Promise<void> =>
      this.#emit(
        'Warning',
        'Unhealthy',
        'Readiness probe failed: HTTP probe failed with statuscode: 503',
        container.name,
      );
    if (behaviour === 'never-ready') await this.#backOff(async () => {});
    if (behaviour === 'unhealthy') await this.#backOff(failProbe);
    if (behaviour === 'gated') await this.#until(() => this.#api.get(gate));
    await this.#pause(Number(setting(container, 'TESTBED_DELAY_MS') ?? (behaviour === 'slow' ? SLOW_START_MS : 0)));
  }

  async #exit(name: string, log: ContainerLog, exit: Exit): Promise<Loose> {
    const { startedAt } = this.#statuses.get(name).state.running;
    const state = { terminated: { ...exit, startedAt, finishedAt: now() } };
    log.end();
    await this.#update(name, { ready: false, started: false, state });
    return state;
  }

  async #update(container: string, change: object): Promise<void> {
    this.#stopped.signal.throwIfAborted();
    this.#statuses.set(container, { ...this.#statuses.get(container), ...change });
    const patch = { metadata: { uid: this.#pod.metadata.uid }, status: this.#status() };
    this.#published = this.#published.then(async () =>
      this.#api.request('PATCH', `${await this.#api.path(this.#pod)}/status`, patch, 'application/merge-patch+json'),
    );
    await this.#published;
  }

  #status(): Loose {
    const { initContainers = [], containers, restartPolicy } = this.#pod.spec;
    const statusesOf = (list: Loose[]): Loose[] => list.map(({ name }) => ({ ...this.#statuses.get(name) }));
    const [init, main] = [statusesOf(initContainers), statusesOf(containers)];
    const exitCode = (status: Loose): number | undefined => status.state.terminated?.exitCode;
    const initialized = init.every((status) => status.ready || exitCode(status) === 0);
    const ready = main.every((status) => status.ready);
    let phase = main.every((status) => status.state.waiting && status.restartCount === 0) ? 'Pending' : 'Running';
    if (restartPolicy === 'Never' && (init.some(exitCode) || main.every((status) => status.state.terminated)))
      phase = 'Failed';
    if (restartPolicy !== 'Always' && main.every((status) => exitCode(status) === 0)) phase = 'Succeeded';
    const conditions = Object.entries({
      PodScheduled: true,
      Initialized: initialized,
      ContainersReady: ready,
      Ready: ready,
    }).map(([type, holds]) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime: now() }));
    return { phase, conditions, startTime: this.#startTime, initContainerStatuses: init, containerStatuses: main };
  }

  /** A repeated event raises the count of the first, as a real recorder does. */
  async #emit(type: string, reason: string, message: string, container?: string): Promise<void> {
    const { name, namespace, uid } = this.#pod.metadata;
    const key = [name, uid.slice(0, 8), container ?? 'pod', reason.toLowerCase()].join('.');
    const count = (this.#eventCounts.get(key) ?? 0) + 1;
    this.#eventCounts.set(key, count);
    const fieldPath = container && `spec.containers{${container}}`;
    await this.#api.apply({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: key, namespace },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid, fieldPath },
      source: { component: 'kubelet' },
      firstTimestamp: this.#startTime,
      lastTimestamp: now(),
      ...{ type, reason, message, count },
    });
  }
}
