import { defineConfig } from 'vitest/config';

// These tests start their own control planes, and need programs that `npm test` does not install.
export default defineConfig({
  test: {
    include: ['test/kubernetes/*.spec.ts'],
    testTimeout: 600_000,
    hookTimeout: 300_000,
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
  },
});
