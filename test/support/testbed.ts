import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ControlPlaneInfo, type ControlPlaneOptions, startControlPlane } from './control-plane.ts';
import { scratchFolder } from './daemon.ts';
import { startKubelet } from './kubelet/kubelet.ts';
import { REPO_ROOT, run } from './tools.ts';

/** Plain data, so that it can be handed to another process. */
export interface Testbed extends ControlPlaneInfo {
  /** Laid out like a checkout of the action: action.yml and a fresh dist/. */
  actionFolder: string;
  /** Variables that make Node 24 start sooner. Only tests have them: the benchmark measures Node as it comes. */
  nodeEnv?: NodeJS.ProcessEnv;
}

async function buildAction(folder: string): Promise<void> {
  const args = ['--import', 'tsx', 'scripts/bundle.ts', join(folder, 'dist')];
  await run(process.execPath, args, { cwd: REPO_ROOT, env: process.env });
  copyFileSync(join(REPO_ROOT, 'action.yml'), join(folder, 'action.yml'));
}

interface TestCluster {
  info: ControlPlaneInfo;
  stop(): Promise<void>;
}

/** A control plane with a node. The kubelet runs in this process: do not block it. */
export async function startCluster(options?: ControlPlaneOptions): Promise<TestCluster> {
  const plane = await startControlPlane(options);
  const kubelet = await startKubelet(plane.info);
  return {
    info: plane.info,
    stop() {
      kubelet.stop();
      return plane.stop();
    },
  };
}

/** The cluster that `npm run cluster` described in `file`. It outlives the tests. */
async function joinCluster(file: string): Promise<TestCluster> {
  return { info: JSON.parse(readFileSync(file, 'utf8')), stop: async () => {} };
}

/** A fresh bundle and a cluster to run it against: a new one or, without `options`, the one of TAZUNA_TEST_CLUSTER. */
export async function startTestbed(
  options?: ControlPlaneOptions,
): Promise<{ testbed: Testbed; stop(): Promise<void> }> {
  const action = scratchFolder('tazuna-action-');
  const running = options ? undefined : process.env.TAZUNA_TEST_CLUSTER;
  const starting = running ? joinCluster(running) : startCluster(options);
  try {
    const [cluster] = await Promise.all([starting, buildAction(action.path)]);
    return {
      testbed: { ...cluster.info, actionFolder: action.path },
      async stop() {
        await Promise.all([cluster.stop(), action.remove()]);
      },
    };
  } catch (error) {
    await Promise.allSettled([starting.then((cluster) => cluster.stop()), action.remove()]);
    throw error;
  }
}
