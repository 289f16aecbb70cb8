import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api, ApiError, type Loose } from '../api.ts';
import type { ControlPlaneInfo } from '../control-plane.ts';
import { object } from '../objects.ts';
import { type ContainerLogs, startLogServer } from './log-server.ts';
import { NODE_NAME, SimulatedPod } from './simulated-pod.ts';
import { createStorageClasses, provision } from './storage.ts';

/** Statuses that mean the object, or its namespace, went away while it was being worked on. */
const OVERTAKEN = [403, 404, 409];

async function registerNode(api: Api, port: number): Promise<void> {
  const labels = { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' };
  const node = await api.apply(object('v1', 'Node', NODE_NAME, { labels }));
  await api.patchStatus(node, {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
    capacity: { cpu: '1000', memory: '1000Gi', pods: '10000' },
    conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
  });
}

const hasFinished = (pod: Loose): boolean => ['Succeeded', 'Failed'].includes(pod.status.phase);

async function finishDeletion(api: Api, pod: Loose): Promise<void> {
  const { uid, finalizers, deletionGracePeriodSeconds } = pod.metadata;
  // The Job controller keeps its finalizer on a Pod until the phase is final.
  if (!hasFinished(pod) && finalizers) await api.patchStatus(pod, { phase: 'Failed' });
  if (deletionGracePeriodSeconds !== 0) await api.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
}

/** Stands in for the scheduler, one node's kubelet and a volume provisioner. It runs no container. */
export async function startKubelet(info: ControlPlaneInfo): Promise<{ stop(): void }> {
  const api = new Api(info, info.tokens.kubelet);
  const logs: ContainerLogs = new Map();
  const logServer = await startLogServer(info.serving, logs);
  const pods = new Map<string, { images: string; simulation: SimulatedPod }>();
  let stopped = false;

  function report(error: Error): void {
    const expected = error.name === 'AbortError' || (error instanceof ApiError && OVERTAKEN.includes(error.status));
    if (!stopped && !expected && !error.message.includes('metadata.uid')) console.error('kubelet stand-in:', error);
  }

  async function follow(plural: string, handle: (object: Loose, deleted: boolean) => Promise<void>): Promise<void> {
    while (!stopped) {
      try {
        for await (const line of createInterface(
          await api.open('GET', `/api/v1/${plural}?watch=1&resourceVersion=0`),
        )) {
          const event = JSON.parse(line);
          if (event.type !== 'ERROR') handle(event.object, event.type === 'DELETED').catch(report);
        }
      } catch {
        // The API server is restarting, or this kubelet was stopped.
        await sleep(200);
      }
    }
  }

  async function syncPod(pod: Loose, deleted: boolean): Promise<void> {
    const { uid, deletionTimestamp } = pod.metadata;
    if (deleted || deletionTimestamp) {
      pods.get(uid)?.simulation.stop();
      pods.delete(uid);
      if (!deleted) await finishDeletion(api, pod);
      return;
    }
    const images = pod.spec.containers.map((container: Loose) => container.image).join();
    if (hasFinished(pod) || pods.get(uid)?.images === images) return;
    pods.get(uid)?.simulation.stop();
    const simulation = new SimulatedPod(api, pod, logs);
    pods.set(uid, { images, simulation });
    await simulation.run();
  }

  await Promise.all([registerNode(api, logServer.port), createStorageClasses(api)]);
  void follow('pods', syncPod);
  void follow('persistentvolumeclaims', async (claim, deleted) => (deleted ? undefined : provision(api, claim)));
  return {
    stop() {
      stopped = true;
      for (const { simulation } of pods.values()) simulation.stop();
      logServer.close();
      api.close();
    },
  };
}
