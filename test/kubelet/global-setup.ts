import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { startTestbed } from '../support/testbed.ts';
import { startClusterWithMachine } from './machine.ts';

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const cluster = await startClusterWithMachine();
  process.env.TAZUNA_TEST_CLUSTER = join(cluster.info.folder, 'cluster.json');
  writeFileSync(process.env.TAZUNA_TEST_CLUSTER, JSON.stringify(cluster.info));
  const { testbed, stop } = await startTestbed();
  project.provide('testbed', testbed);
  return async () => {
    await Promise.all([stop(), cluster.stop()]);
  };
}
