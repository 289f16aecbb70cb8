import { defineConfig } from 'vitest/config';

/** These hold the engine to real deadlines, so they run before the other end-to-end tests load the machine. */
const TIMED = ['faults/interruption', 'faults/bad-weather', 'kube/retries', 'state/lock', 'tracking/*'].map(
  (name) => `test/e2e/${name}.test.ts`,
);

// A file's tests run at once, so each lasts about as long as all of them.
const ON_A_CLUSTER = { globalSetup: 'test/support/global-setup.ts', testTimeout: 480_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    // Most tests wait for the cluster, so more files than cores run at once.
    maxWorkers: 4,
    // Files share loaded modules, so a test restores what it stubs.
    isolate: false,
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/e2e/**'], testTimeout: 180_000 },
      },
      { extends: true, test: { name: 'timed', include: TIMED, ...ON_A_CLUSTER } },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          exclude: TIMED,
          sequence: { groupOrder: 1 },
          ...ON_A_CLUSTER,
        },
      },
    ],
  },
});
