import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith } from '../config/folder.ts';
import { startProgram } from '../support/program.ts';
import { REPO_ROOT } from '../support/tools.ts';

test('a folder that is no bundle is left as it is', async () => {
  const folder = folderWith({ 'notes.txt': 'mine' });
  const args = ['--import', 'tsx', 'scripts/bundle.ts', folder];
  const { code, output } = await startProgram(process.execPath, args, { cwd: REPO_ROOT }).done;
  expect([code, readdirSync(folder)]).toEqual([1, ['notes.txt']]);
  expect(output).toContain('holds notes.txt');
});
