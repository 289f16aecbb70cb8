// Runs the commands of a guide in Bash. git, kubectl and tazuna are real; `gh` only records how it was called.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { tokensOf } from '../../docs/pages.ts';
import type { Sandbox } from '../../support/sandbox.ts';

const FUNCTIONS = `
set -euo pipefail
tazuna() { node "$BUNDLE" "$@"; }
gh() {
  if [ "$1" = secret ]; then set -- "$@" "$(cat)"; fi
  (IFS=$'\\t'; echo "$*") >> "$GH_CALLS"
}`;

/** The shell blocks of a guide. `take` hands out each once, so that `unused` shows those that no test runs. */
export function commandsOf(guide: string) {
  const unused = tokensOf(`docs/guides/${guide}.md`)
    .filter(({ type, info }) => type === 'fence' && info === 'sh')
    .map(({ content }) => content);
  const take = (text: string): string => {
    const index = unused.findIndex((block) => block.includes(text));
    if (index < 0) throw new Error(`${guide}.md has no further block with "${text}"`);
    return unused.splice(index, 1).join('');
  };
  return { take, unused };
}

/** Returns what the commands printed, and the arguments of each `gh` call. A secret's value is the last argument. */
export async function type(sandbox: Sandbox, ...blocks: string[]): Promise<{ stdout: string; gh: string[][] }> {
  const calls = join(sandbox.home, 'gh-calls');
  rmSync(calls, { force: true });
  const env = { BUNDLE: join(sandbox.testbed.actionFolder, 'dist/tazuna.js'), GH_CALLS: calls };
  const { code, stdout, output } = await sandbox.start('bash', ['-c', [FUNCTIONS, ...blocks].join('\n')], { env }).done;
  expect(code, output).toBe(0);
  const lines = existsSync(calls) ? readFileSync(calls, 'utf8').trim().split('\n') : [];
  return { stdout, gh: lines.map((line) => line.split('\t')) };
}

/** The values of a `gh` call's `-f` and `-F` flags. */
export function fieldsOf(call: string[]): Record<string, string> {
  return Object.fromEntries(
    call.filter((_, index) => /^-f$/i.test(call[index - 1] ?? '')).map((arg) => arg.split('=')),
  );
}
