import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

test('the layer check names each import that goes up or sideways', () => {
  const root = mkdtempSync(join(tmpdir(), 'tazuna-layers-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const imports = {
    plan: "import '../model/a.ts'; await import('../apply/a.ts');",
    render: "import { a } from '../state/a.ts';",
    action: "import '../report/a.ts';",
  };
  for (const [folder, text] of Object.entries(imports)) {
    mkdirSync(join(root, folder));
    writeFileSync(join(root, folder, 'a.ts'), text);
  }

  const { status, stdout } = spawnSync('node_modules/.bin/tsx', ['scripts/check-layers.ts', root], {
    encoding: 'utf8',
  });

  expect([status, stdout.match(/\w+ may not import \w+/g).sort()]).toEqual([
    1,
    ['plan may not import apply', 'render may not import state'],
  ]);
});
