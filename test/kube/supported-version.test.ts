import { expect, test } from 'vitest';
import { refuseOldServer } from '../../src/kube/supported-version.ts';

test.for(['v1.9.11', 'v1.17.2', 'v1.21.14-eks-18ef993', '1.21.0+k3s1'])('%s is refused', (version) => {
  expect(() => refuseOldServer(version, 'prod')).toThrow(`Context "prod" runs Kubernetes ${version},`);
});

test.for(['v1.22.0', 'v1.22.0-gke.1', 'v1.34.3', 'v1.100.0', 'v2.0.0', 'v0.0.0-master', ''])('%j passes', (version) => {
  expect(() => refuseOldServer(version, 'prod')).not.toThrow();
});
