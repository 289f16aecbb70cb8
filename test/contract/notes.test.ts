import { expect, it } from 'vitest';
import { enumerateObjects } from '../../src/contract/notes.ts';

it('names a lone claim, however many objects of another kind come before it', () => {
  const maps = Array.from({ length: 20 }, (_, index) => ({ apiVersion: 'v1', kind: 'ConfigMap', name: `m${index}` }));
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name: 'data' };

  expect(enumerateObjects([...maps, claim])).toMatch(/^PersistentVolumeClaim data, ConfigMap m0, .* and 13 more$/);
});
