import { expect, test } from 'vitest';
import { oldServerNotes } from '../../src/engine/checks/old-server.ts';

test.for(['v1.9.11', 'v1.17.2', 'v1.21.14-eks-18ef993', '1.21.0+k3s1'])('%s gets a warning', (version) => {
  expect(oldServerNotes(version)).toEqual([
    { severity: 'warning', topic: 'not-checked', message: expect.stringContaining(`runs Kubernetes ${version},`) },
  ]);
});

test.for(['v1.22.0', 'v1.22.0-gke.1', 'v1.34.3', 'v1.100.0', 'v2.0.0', 'v0.0.0-master', ''])('%j passes', (version) => {
  expect(oldServerNotes(version)).toEqual([]);
});
