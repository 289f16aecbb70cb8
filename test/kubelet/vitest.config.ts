import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/kubelet/scenarios.ts'],
    globalSetup: 'test/kubelet/global-setup.ts',
    reporters: 'verbose',
    testTimeout: 900_000,
  },
});
