import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

test('the layer check names each import that points the wrong way, and each cycle', () => {
  const root = mkdtempSync(join(tmpdir(), 'tazuna-layers-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const files = {
    'plan/a.ts': "import '../base/a.ts'; await import('../apply/a.ts'); import type { B } from './b.ts';",
    'plan/b.ts': "import type { A } from './a.ts';",
    'report/a.ts': "import '../contract/a.ts'; import '../config/a.ts';",
    'engine/a.ts': "import '../plan/a.ts'; import '../report/a.ts';",
    'action/run.ts': "import './commands/a.ts'; import '../report/a.ts'; import '../kube/a.ts';",
    'action/gates/a.ts': "import '../github/a.ts'; import '../publish/a.ts';",
  };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }

  const { status, stdout } = spawnSync('node_modules/.bin/tsx', ['scripts/check-layers.ts', root], {
    encoding: 'utf8',
  });

  expect(stdout.match(/\S+ may not import .*|Import cycle.*/g)).toEqual([
    'action/gates may not import action/publish/a.ts',
    'action may not import kube/a.ts',
    'engine may not import report/a.ts',
    'plan may not import apply/a.ts',
    'report may not import config/a.ts',
    'Import cycle: plan/a.ts -> plan/b.ts -> plan/a.ts',
  ]);
  expect(status).toBe(1);
});
