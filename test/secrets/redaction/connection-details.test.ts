import { expect, it } from 'vitest';
import { sensitiveValuesOf } from '../../../src/secrets/redaction/sensitive-fields.ts';
import { object } from '../../report/samples.ts';

function searchedFor(entries: Record<string, string>, sensitivePaths: string[] = []) {
  const data = Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, btoa(value)]));
  return sensitiveValuesOf(object('v1', 'Secret', 'binding', { data }), { sensitive: false, sensitivePaths });
}

it('searches for the credentials of a connection Secret, not for what the names and ports repeat', () => {
  const details = {
    type: 'postgresql',
    host: 'db-primary',
    DB_HOST: 'db.shop.svc',
    port: '5432',
    username: 'postgres',
  };
  expect(searchedFor({ ...details, password: 'hunter2' })).toEqual(['hunter2']);
});

it.each([
  ['password', 'postgres'],
  ['pin', '5432'],
  ['passport', '12345'],
  ['username', 'billing-robot'],
  ['host', 'tenant-7f3a.example.com'],
  ['host', 'user:hunter2@db'],
  ['provider', 'k3yk3yk3y'],
])('still searches for %s: %s', (key, value) => {
  expect(searchedFor({ [key]: value })).toEqual([value]);
});
