import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** How a test reaches a real program, such as Helm or kubectl. */
const STARTS_A_PROGRAM =
  /\b(toolPath|pathWithTools|startProgram)\b|\.tools\/|support\/(charts|registry|terraform|op\/)/;

/** The tests that run real programs, but need no cluster. */
const WITH_TOOLS = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.test.ts') && !path.startsWith('e2e/'))
  .map((path) => `test/${path}`)
  .filter((path) => STARTS_A_PROGRAM.test(readFileSync(path, 'utf8')));

/** These test the engine against real deadlines, so they run before the other end-to-end tests load the machine. */
const TIMED = ['faults/interruption', 'faults/unreliable-api', 'kube/retries', 'state/lock', 'tracing/*', 'wait/*'].map(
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
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/e2e/**', ...WITH_TOOLS],
          testTimeout: 180_000,
        },
      },
      { extends: true, test: { name: 'tools', include: WITH_TOOLS, testTimeout: 180_000 } },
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
