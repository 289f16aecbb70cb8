// Encrypts test files with the real sops, for an age key that is made anew for each test file.
import { run, toolPath } from './tools.ts';

export async function newAgeKey(): Promise<{ key: string; recipient: string }> {
  const printed = await run(toolPath('age-keygen', 'sops'), []);
  return { key: /AGE-SECRET-KEY-\w+/.exec(printed)[0], recipient: /age1\w+/.exec(printed)[0] };
}

const { key, recipient } = await newAgeKey();

export const SOPS_ENV = { SOPS_AGE_KEY: key, SOPS_DISABLE_VERSION_CHECK: 'true' };

export function encrypt(type: string, input: string | Buffer, ...flags: string[]): Promise<string> {
  const args = ['encrypt', `--age=${recipient}`, `--input-type=${type}`, `--output-type=${type}`, ...flags];
  return run(toolPath('sops', 'sops'), [...args, '--filename-override=plain'], { input, env: SOPS_ENV });
}
