import {
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { replaceFiles } from '../../../src/base/system/replace-files.ts';

it('replaces all files or none, keeping modes and links', () => {
  const folder = mkdtempSync(join(tmpdir(), 'tazuna-replace-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const replace = (...names) => replaceFiles(new Map(names.map((name) => [join(folder, name), 'new'])));
  const file = join(folder, 'file');
  writeFileSync(file, 'old', { mode: 0o600 });
  symlinkSync('file', join(folder, 'link'));

  // The first fails while staging; the second, whose last name is too long, only after two files were replaced.
  for (const impossible of ['file/below', 'x'.repeat(300)]) {
    expect(() => replace('link', 'created', impossible)).toThrow('no file was changed');
    expect(readFileSync(file, 'utf8')).toBe('old');
    expect(readdirSync(folder)).toEqual(['file', 'link']);
  }

  replace('link');
  expect(readFileSync(file, 'utf8')).toBe('new');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(lstatSync(join(folder, 'link')).isSymbolicLink()).toBe(true);
});
