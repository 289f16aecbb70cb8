import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { unpackArchive } from '../../../src/render/oras/unpack-archive.ts';
import { tarOf } from '../../support/artifacts.ts';

function unpack(layer) {
  const root = mkdtempSync(join(tmpdir(), 'tazuna-unpack-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, 'out');
  mkdirSync(folder);
  writeFileSync(join(root, 'layer'), Array.isArray(layer) ? gzipSync(tarOf(layer)) : layer);
  return { root, folder, done: unpackArchive(join(root, 'layer'), folder, new AbortController().signal) };
}

const file = { path: 'a.yaml', content: 'a' };
const link = (path, linkpath, type = 'SymbolicLink') => ({ path, linkpath, type });

describe('unpackArchive', () => {
  it('unpacks files, directories and links that stay inside', async () => {
    const { folder, done } = unpack([
      { path: './', type: 'Directory', mode: 0o755 },
      { path: './base/設定 1.yaml', content: 'text' },
      link('overlay/soft', '../base/設定 1.yaml'),
      link('overlay/hard', 'base/設定 1.yaml', 'Link'),
      { path: 'zeros', content: '\0'.repeat(2 ** 23) },
    ]);
    await done;
    for (const name of ['soft', 'hard']) expect(readFileSync(join(folder, 'overlay', name), 'utf8')).toBe('text');
  });

  it.each([
    ['a name that climbs out', [file, { path: 'a/../../b' }], '"a/../../b" lies outside'],
    ['an absolute name', [file, { path: '/tazuna-test' }], '"/tazuna-test" lies outside'],
    ['an absolute link', [file, link('b', '/tazuna-test')], 'the link "b" points outside'],
    ['a link that climbs out', [file, link('a/b', '../../layer')], 'the link "a/b" points outside'],
    ['a hard link that climbs out', [file, link('a/b', '../layer', 'Link')], 'the link "a/b" points outside'],
    ['a pipe', [file, { path: 'b', type: 'FIFO' }], '"b" is not a file'],
    ['an unknown kind of entry', [file, { path: 'b', type: 'SparseFile' }], '"b" is not a file'],
    ['too much content', [file, { path: 'b', size: 2 ** 30 }], 'limit of 1 GiB'],
    ['too many entries', Array.from({ length: 10_001 }, (_, n) => ({ path: `${n}` })), 'limit of 10000 entries'],
    ['a plain tar', tarOf([file]), 'not a gzipped tar'],
    ['gzipped text', gzipSync('kind: ConfigMap\n'.repeat(100)), 'not a valid tar'],
    ['a tar that is cut short', gzipSync(tarOf([{ path: 'b', size: 9000 }])), 'not a valid tar'],
    ['a tail after the end', gzipSync(Buffer.concat([tarOf([file]), Buffer.alloc(2 ** 23)])), 'goes on after the end'],
  ])('refuses %s before it writes anything', async (_case, layer, message) => {
    const { folder, done } = unpack(layer);
    await expect(done).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([]);
  });

  it('refuses links that lead out through one another', async () => {
    await expect(unpack([link('out', 'a/up/../layer'), link('a/up', '..')]).done).rejects.toThrow(
      '"out" points outside',
    );
    const { root, done } = unpack([link('out', 'a/up/..'), link('a/up', '..'), { path: 'out/written', content: 'x' }]);
    await expect(done).rejects.toThrow();
    expect(readdirSync(root)).toEqual(['layer', 'out']);
  });
});
