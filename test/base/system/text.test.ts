import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { decodeText, readTextFile } from '../../../src/base/system/text.ts';

const TEXT = '# 手綱 café 🐎\nname: a\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

describe('decodeText', () => {
  it.each([
    ['UTF-8', Buffer.from(TEXT)],
    ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
    ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
    ['CR', Buffer.from(TEXT.replaceAll('\n', '\r'))],
    ['UTF-16 LE', utf16(TEXT)],
    ['UTF-16 BE', utf16(TEXT).swap16()],
    ['UTF-16 LE with a mark', utf16(`\ufeff${TEXT}`)],
    ['UTF-16 BE with a mark', utf16(`\ufeff${TEXT}`).swap16()],
  ])('reads %s', (_, bytes) => {
    expect(decodeText(bytes, 'a.yaml')).toBe(TEXT);
  });

  it.each([
    ['Latin-1', Buffer.from('a: b\nc: café\n', 'latin1'), 2],
    ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]), 1],
    ['a stray zero byte', Buffer.from('name: abcdefg\nother: \0ab'), 2],
  ])('refuses %s and names the line', (_, bytes, line) => {
    expect(() => decodeText(bytes, 'a.yaml')).toThrow(`a.yaml is not UTF-8 or UTF-16 text: line ${line}`);
  });
});

describe('readTextFile', () => {
  const directory = mkdtempSync(join(tmpdir(), 'tazuna-text-'));
  afterAll(() => rmSync(directory, { recursive: true }));

  it('reads up to the limit and no further', async () => {
    const path = join(directory, 'big');
    writeFileSync(path, 'a'.repeat(2 ** 20));
    expect(await readTextFile(path, 2 ** 20)).toHaveLength(2 ** 20);
    await expect(readTextFile(path, 2 ** 19)).rejects.toThrow('larger than the limit of 0.5 MiB');
  });

  it('says why a file cannot be read', async () => {
    await expect(readTextFile(join(directory, 'none'))).rejects.toThrow('none does not exist');
    await expect(readTextFile(directory)).rejects.toThrow('is a directory');
  });
});
