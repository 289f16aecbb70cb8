import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { decrypt } from '../../src/secrets/files/cipher.ts';
import { decryptValues } from '../../src/secrets/files/secret-values.ts';

const KEY = '000102030405060708090a0b0c0d0e0f';
const sample = (name) => readFileSync(new URL(`fixtures/format-1/${name}`, import.meta.url), 'utf8');

// Never regenerate these files: users have committed ones like them.
it('opens the files that release 1.0.0 wrote', () => {
  const database = { password: 'hunter2', port: '5432' };
  expect(decryptValues(sample('secret-values.yaml'), KEY, 'secret-values.yaml')).toEqual({
    database,
    replica: { ...database, hosts: ['pâté', ''] },
    certificate: 'line 1\nline 2\n',
    unset: null,
  });
  expect(decrypt(sample('secret/keystore.bin'), KEY).toString('hex')).toBe('feedfeed00000002');
});
