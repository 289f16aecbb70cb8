import { test as base, inject } from 'vitest';
import { Sandbox } from './sandbox.ts';

/** These tests are about the process itself: how it starts, how it ends and all that it prints. */
const NEW_PROCESSES = /\/e2e\/(faults|package|secrets)\//;

/** Vitest's `test`, with a fresh `sandbox` on the shared cluster for each test that asks for one. */
export const test = base.extend<{ sandbox: Sandbox }>({
  sandbox: async ({ task }, use) => {
    const sandbox = await Sandbox.create(inject('testbed'));
    sandbox.reusesProcesses = !process.env.TAZUNA_NEW_PROCESSES && !NEW_PROCESSES.test(task.file.filepath);
    await use(sandbox);
    await sandbox.dispose();
  },
});
