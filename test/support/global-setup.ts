import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { startTestbed, type Testbed } from './testbed.ts';

declare module 'vitest' {
  interface ProvidedContext {
    testbed: Testbed;
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { testbed, stop } = await startTestbed();
  project.provide('testbed', { ...testbed, compileCache: join(testbed.actionFolder, 'compile-cache') });
  return stop;
}
