import { test as base, inject } from 'vitest';
import { Sandbox } from './sandbox.ts';

/** Vitest's `test`, with a fresh `sandbox` on the shared cluster for each test that asks for one. */
export const test = base.extend<{ sandbox: Sandbox }>({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's dependencies from this pattern
  sandbox: async ({}, use) => {
    const sandbox = await Sandbox.create(inject('testbed'));
    await use(sandbox);
    await sandbox.dispose();
  },
});
