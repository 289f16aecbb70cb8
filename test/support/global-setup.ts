import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { startTestbed, type Testbed } from './testbed.ts';
import { run, toolPath } from './tools.ts';

declare module 'vitest' {
  interface ProvidedContext {
    testbed: Testbed;
  }
}

/** Vitest loads this file anew for each project, so the testbed that they share is kept in a global. */
const shared = globalThis as { tazunaTestbed?: Testbed };

/**
 * Official builds of Node start from a snapshot, and conda-forge's has none. A snapshot of an empty script saves each
 * process about 80 ms. The compile cache lets the runs of the bundle share their compiled code.
 */
async function quickStartVariables(folder: string): Promise<NodeJS.ProcessEnv> {
  const [script, snapshot] = [join(folder, 'empty.cjs'), join(folder, 'node.snapshot')];
  writeFileSync(script, '');
  await run(toolPath('node', 'node24'), [`--snapshot-blob=${snapshot}`, '--build-snapshot', script]);
  return { NODE_OPTIONS: `--snapshot-blob="${snapshot}"`, NODE_COMPILE_CACHE: join(folder, 'compile-cache') };
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  let stop: (() => Promise<void>) | undefined;
  if (!shared.tazunaTestbed) {
    const started = await startTestbed();
    shared.tazunaTestbed = { ...started.testbed, nodeEnv: await quickStartVariables(started.testbed.actionFolder) };
    stop = () => {
      shared.tazunaTestbed = undefined;
      return started.stop();
    };
  }
  project.provide('testbed', shared.tazunaTestbed);
  return stop;
}
