import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { RenderContext } from '../../src/render/render-context.ts';
import { pathWithTools } from '../support/tools.ts';

/** A context in a fresh folder, which is also its home, and the secrets that were registered with it. */
export function sourceWorkspace() {
  const directory = mkdtempSync(join(tmpdir(), 'tazuna-source-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const secrets = new Set<string>();
  const quiet = () => {};
  const context: RenderContext = {
    directory,
    providers: [],
    plannedApiVersions: [],
    isUpgrade: false,
    cache: 'use',
    env: { PATH: pathWithTools(), HOME: directory },
    scratch: join(directory, 'scratch'),
    secrets,
    log: { debugEnabled: false, debug: quiet, info: quiet, warn: quiet, waiting: quiet },
    signal: new AbortController().signal,
  };
  mkdirSync(context.scratch);
  return { directory, context, secrets };
}
