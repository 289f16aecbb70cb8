import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { decrypt, encrypt } from '../../src/secrets/files/cipher.ts';
import { decryptValues, decryptValuesText, encryptValuesText } from '../../src/secrets/files/secret-values.ts';
import { casesToTry } from '../support/soak.ts';

const KEY = '000102030405060708090a0b0c0d0e0f';
const seal = (text, previous?) => encryptValuesText(text, KEY, 'values.yaml', previous);
const open = (text, key = KEY) => decryptValues(text, key, 'values.yaml');

const PLAIN = `# Rotated every quarter
base: &base
  user: shop # read-only
  password: hunter2
replica:
  <<: *base
  hosts: [one, two]
certificate: |
  line 1
  line 2
unset: null
none: {}
`;

describe('secret values', () => {
  it('encrypts every value and keeps the rest as written', () => {
    const sealed = seal(PLAIN);
    expect(sealed.replace(/1000[\da-f]{64,}/g, 'X')).toBe(PLAIN.replace(/shop|hunter2|one(?=,)|two|\|\n.*\n.*/g, 'X'));
    expect(decryptValuesText(sealed, KEY, 'values.yaml')).toBe(PLAIN);
    expect(open(sealed)).toEqual(parse(PLAIN, { merge: true }));
  });

  it('returns numbers and booleans as the strings that were written, quoted for Helm', () => {
    const sealed = seal('pin: 007\nversion: 1.10\nflag: false\nanswer: yes\nempty: ""\ntagged: !!str 12\n');
    const strings = { pin: '007', version: '1.10', flag: 'false', answer: 'yes', empty: '', tagged: '12' };
    expect(open(sealed)).toEqual(strings);
    expect(parse(decryptValuesText(sealed, KEY, 'values.yaml'), { version: '1.1' })).toEqual(strings);
  });

  it('brings any text back, also after decrypting to YAML and encrypting again', () => {
    const awkward = fc.string({ unit: fc.constantFrom(...' \n\r\t#:-"\'\\|>&*!{[,aé0') });
    fc.assert(
      fc.property(fc.oneof(awkward, fc.string({ unit: 'binary' })), (value) => {
        const hex = encrypt(Buffer.from(value), KEY);
        const sealed = seal(decryptValuesText(`a: ${hex} # note\nb: [${hex}]\n`, KEY, 'values.yaml'));
        expect(open(sealed)).toEqual({ a: value, b: [value] });
      }),
      { seed: 1, numRuns: casesToTry(1000, 100) },
    );
  });

  it('keeps the ciphertext of values that did not change', () => {
    const before = seal('a: same\nb: old\n');
    const after = seal('c: same\na: same\nb: new\n', before);
    expect(parse(after).a).toBe(parse(before).a);
    expect(parse(after).c).not.toBe(parse(before).a);
    expect(open(after)).toEqual({ a: 'same', b: 'new', c: 'same' });
  });

  it('notices the wrong keys that pass the padding check', () => {
    const hex = encrypt(Buffer.from('hunter2'), KEY, Buffer.alloc(16));
    const passesPadding = (key) => {
      try {
        return decrypt(hex, key).length > 0;
      } catch {
        return false;
      }
    };
    const lucky = Array.from({ length: 3000 }, (_, n) => String(n).padStart(32, 'f')).filter(passesPadding);
    expect(lucky.length).toBeGreaterThan(3);
    for (const key of lucky) expect(() => open(`a: ${hex}`, key)).toThrow('values.yaml, line 1: the key is wrong');
  });

  it('reads empty files and document markers', () => {
    expect(open('')).toEqual({});
    expect(seal('# nothing yet\n')).toBe('# nothing yet\n');
    expect(open(`${seal('---\na: b\n')}---\n`)).toEqual({ a: 'b' });
  });

  it.each(['*hunter2', '!hunter2', '&hunter2', '"hunter2', '@hunter2', 'hunter2: x', '|hunter2', '"\\hunter2"'])(
    'names the line of the unquoted password %s, and not the password',
    (password) => {
      expect(() => seal(`a: b\npassword: ${password}`)).toThrow(
        /^values\.yaml, line 2: not a valid values file \([a-z ]+\)\.$/,
      );
    },
  );

  it('refuses what is not one encrypted map', () => {
    expect(() => open('port: 5432')).toThrow('values.yaml, line 1: it is not encrypted');
    expect(() => open('- a')).toThrow('not a map');
    expect(() => open('a: {}\n---\nb: {}')).toThrow('line 2: not a valid values file (a second document)');
    expect(() => open('a: &a [*a]')).toThrow('follows no complete anchor');
    expect(() => open('a: {}\na: {}')).toThrow('line 2: not a valid values file (duplicate key)');
    expect(() => open(`a: ${'['.repeat(50_000)}`)).toThrow('not a valid values file');
  });

  it('refuses a file of too many values before it parses them', () => {
    expect(() => open(`a: [${'a,'.repeat(2e6)}]`)).toThrow('200000 tokens');
  });

  it('refuses aliases that expand without bound', () => {
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]`);
    expect(() => open(['l0: &l0 [""]', ...levels].join('\n'))).toThrow('may not exceed 4 MiB');
    expect(() => open(['l0: &l0 []', ...levels].join('\n'))).toThrow('may not exceed 4 MiB');
  });
});
