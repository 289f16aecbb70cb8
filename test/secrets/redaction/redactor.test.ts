import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Redactor } from '../../../src/secrets/redaction/redactor.ts';

function knowing(...secrets: string[]) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}
const base64 = (text: string) => Buffer.from(text).toString('base64');

describe('text', () => {
  const secret = `p@ss "w<ö>rd's"&\\1`;
  it.each([
    ['plain', secret],
    ['base64', base64(secret)],
    ['base64 with a line feed', base64(`${secret}\n`)],
    ['JSON', String.raw`p@ss \"w<ö>rd's\"&\\1`],
    ["Go's JSON", String.raw`p@ss \"w\u003cö\u003erd's\"\u0026\\1`],
    ['JSON in JSON', String.raw`p@ss \\\"w<ö>rd's\\\"&\\\\1`],
    ['single-quoted YAML', `p@ss "w<ö>rd''s"&\\1`],
    ['a URL', encodeURIComponent(secret)],
    ['a query string', 'p%40ss+%22w%3C%C3%B6%3Erd%27s%22%26%5C1'],
  ])('hides a secret written as %s', (_, form) => {
    expect(knowing(secret).text(`got ${form}.`)).toBe('got (hidden).');
  });

  it('hides a secret at any alignment inside base64', () => {
    const secrets = fc.stringMatching(/^[!-~]{9,40}$/);
    const property = fc.property(fc.string(), secrets, fc.string(), (before, value, after) => {
      const encoded = base64(before + value + after);
      const [head = '', ...rest] = knowing(value).text(encoded).split('(hidden)');
      expect(head.length * 6).toBeLessThanOrEqual(before.length * 8);
      expect((rest.at(-1) ?? encoded).replaceAll('=', '').length * 6).toBeLessThan(after.length * 8 + 6);
    });
    fc.assert(property, { seed: 1 });
  });

  it('hides overlapping secrets as one', () => {
    expect(knowing('abcdefghij', 'ghijklmnop', 'cdefghijk').text('abcdefghijklmnop!')).toBe('(hidden)!');
  });

  it('hides a short secret only as a whole token, and never a trivial one', () => {
    const redactor = knowing('admin', 'true', 'abc', '', '1');
    expect(redactor.text('user=admin, a\\nadmin YWRtaW4=')).toBe('user=(hidden), a\\n(hidden) (hidden)');
    const unrelated = 'cluster-admin administer admin_password true abc 1';
    expect(redactor.text(unrelated)).toBe(unrelated);
  });

  it('hides the lines of a file, except those that any file has', () => {
    const common = ['apiVersion: v1', 'kind: Config', 'enabled: true', 'replicas: 3', 'metadata:', '-----END KEY-----'];
    const telling = ['pin: 1234', 'alice: hunter2', 'MIIEvQIBADANBgkqhkiG9w0B', 'c2VjcmV0IQ=', 'ひみつのことばです'];
    const redactor = knowing([...common, ...telling].join('\r\n  '));
    expect(common.map((line) => redactor.text(line))).toEqual(common);
    expect(telling.map((line) => redactor.text(line))).toEqual(telling.map(() => '(hidden)'));
  });

  it('hides the password of a connection string or a config file on its own', () => {
    const redactor = knowing('postgres://app:s3cr3t-pw@db/shop', '{"auths":{"r":{"password":"two words"}}}');
    expect(redactor.text('s3cr3t-pw, two words')).toBe('(hidden), (hidden)');
  });

  it('finds thousands of similar secrets in megabytes', () => {
    const secrets = Array.from({ length: 5000 }, (_, i) => `database-password-${i}-of-the-shop`);
    const filler = ' database-password-of-the-shop'.repeat(20);
    expect(knowing(...secrets).text(secrets.join(filler))).toBe(secrets.map(() => '(hidden)').join(filler));
  });
});

describe('values and documents', () => {
  it('keeps the shape of a value', () => {
    const redactor = knowing('canary-canary', '918273');
    const value = { list: ['a canary-canary', 918273, 0, false, null], 'canary-canary': 1n };
    expect(redactor.value(value)).toEqual({ list: ['a (hidden)', '(hidden)', 0, false, null], '(hidden)': 1n });
    expect([value, { a: [918273] }, { a: ['b', 1] }].map((v) => redactor.holdsSecret(v))).toEqual([true, true, false]);
  });

  it('leaves what programs read, and names unless the secret is long', () => {
    const change = { action: 'recreate', name: 'postgres', namespace: 'canary-canary', facts: ['canary-canary'] };
    const redactor = knowing('recreate', 'postgres', 'canary-canary');
    expect(redactor.document({ changes: [{ ...change, diff: '+user: postgres' }] })).toEqual({
      changes: [{ ...change, namespace: '(hidden)', diff: '+user: (hidden)' }],
    });
  });
});
