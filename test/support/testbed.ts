import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ControlPlaneInfo, startControlPlane } from './control-plane.ts';
import { scratchFolder } from './daemon.ts';
import { startKubelet } from './kubelet/kubelet.ts';
import { REPO_ROOT, run } from './tools.ts';

/** Plain data, so that it can be handed to another process. */
export interface Testbed extends ControlPlaneInfo {
  /** Laid out like a checkout of the action: action.yml and a fresh dist/. */
  actionFolder: string;
  /** Where the many runs of the bundle share their compiled code, if they may. */
  compileCache?: string;
}

async function buildAction(folder: string): Promise<void> {
  const args = ['--import', 'tsx', 'scripts/bundle.ts', join(folder, 'dist')];
  await run(process.execPath, args, { cwd: REPO_ROOT, env: process.env });
  copyFileSync(join(REPO_ROOT, 'action.yml'), join(folder, 'action.yml'));
}

/** A fresh bundle and a cluster to run it against. The kubelet runs in this process: do not block it. */
export async function startTestbed(): Promise<{ testbed: Testbed; stop(): Promise<void> }> {
  const action = scratchFolder('tazuna-action-');
  const starting = startControlPlane();
  try {
    const [plane] = await Promise.all([starting, buildAction(action.path)]);
    const kubelet = await startKubelet(plane.info);
    return {
      testbed: { ...plane.info, actionFolder: action.path },
      async stop() {
        kubelet.stop();
        await Promise.all([plane.stop(), action.remove()]);
      },
    };
  } catch (error) {
    await Promise.allSettled([starting.then((plane) => plane.stop()), action.remove()]);
    throw error;
  }
}
