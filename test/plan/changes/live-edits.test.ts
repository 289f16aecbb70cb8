import { expect, it } from 'vitest';
import { findLiveEdits } from '../../../src/plan/changes/fields/live-edits.ts';

it("compares another manager's atomic value once, not once for each of its leaves", () => {
  let reads = 0;
  const properties = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`field${n}`, { type: 'string' }]));
  const counted = new Proxy(properties, {
    get(target, key) {
      reads++;
      return Reflect.get(target, key);
    },
  });
  const type = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  const managedFields = [{ manager: 'kubectl', operation: 'Apply', fieldsV1: { 'f:spec': { 'f:versions': {} } } }];
  const source = { ...type, metadata: { name: 'a' }, spec: { versions: [{ name: 'v1', properties }] } };
  const live = {
    ...type,
    metadata: { name: 'a', managedFields },
    spec: { versions: [{ name: 'v1', properties: counted }] },
  };

  expect(findLiveEdits({ live, source, earlier: [], manager: 'tazuna', distrusted: [] })).toEqual([]);
  expect(reads).toBeLessThan(3000);
});
