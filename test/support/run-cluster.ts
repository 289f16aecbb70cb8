// Keeps a test cluster running until it is interrupted, so that test runs need not start their own.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from './testbed.ts';

const { info } = await startCluster();
const file = join(info.folder, 'cluster.json');
writeFileSync(file, JSON.stringify(info));
console.log(`export TAZUNA_TEST_CLUSTER=${file} KUBECONFIG=${info.kubeconfig}`);
