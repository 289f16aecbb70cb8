import { createCipheriv } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { decrypt, encrypt } from '../../src/secrets/files/cipher.ts';

const K16 = '000102030405060708090a0b0c0d0e0f';
const K24 = `${K16}1011121314151617`;
const K32 = `${K24}18191a1b1c1d1e1f`;
const HUNTER2 = '10006d585e81b2c18c6291253140c33b364ca80b2b56d0c88d32548cb2a3e7abb263';

describe("Nelm's cipher", () => {
  it.each([
    ['hunter2', K16, HUNTER2],
    ['', K16, '1000b050fd2c21b6a2b6586b6858f289b6474db2c8deffd88e07302a57d1089f5d2c'],
    [
      '0123456789abcdef',
      K16,
      '1000ae50ab3b74d65f736914180120976b758bbab30e469134fbbad36bf2c1408a076c078580a314248d5d03f502d43e6432',
    ],
    ['5432', K24, '1000ed6ae47585910610765ebe37303c81d1231525184eb094b90e24202948193e14'],
    ['pâté\nline2\n', K32, '1000cb998944b8627513403248a432ac86279636168e05d9d09f8a5e3002c7fd0c82'],
  ])('reads and writes the vector for %j', (plain, key, hex) => {
    expect(decrypt(`${hex}\r\n`, key).toString()).toBe(plain);
    expect(encrypt(Buffer.from(plain), key, Buffer.from(hex.slice(4, 36), 'hex'))).toBe(hex);
  });

  it('uses a new IV each time', () => {
    expect(encrypt(Buffer.from('a'), K16)).not.toBe(encrypt(Buffer.from('a'), K16));
  });

  it('reads an empty file as empty', () => {
    expect(decrypt('\n', K16)).toHaveLength(0);
  });

  it.each(['hunter2', HUNTER2.slice(0, -1), HUNTER2.slice(0, 36), `${HUNTER2}00`, `${HUNTER2.slice(0, -1)}g`])(
    'refuses %s without quoting it',
    (text) => {
      expect(() => decrypt(text, K16, 'secret/a')).toThrow(
        /^Cannot decrypt secret\/a: it is not encrypted, or it is cut short\.$/,
      );
    },
  );

  it('checks every byte of the padding', () => {
    const iv = Buffer.alloc(16);
    const cipher = createCipheriv('aes-128-cbc', Buffer.from(K16, 'hex'), iv).setAutoPadding(false);
    const body = cipher.update(Buffer.from('fourteen bytes\x01\x02'));
    expect(() => decrypt(`1000${iv.toString('hex')}${body.toString('hex')}`, K16)).toThrow('the key is wrong');
  });
});
