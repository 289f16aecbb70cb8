import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findTool, runTool } from '../../../src/base/system/process.ts';

const options = { env: { PATH: process.env.PATH }, signal: new AbortController().signal };
const shell = (script, more = {}) => runTool('sh', ['-c', script], { ...options, ...more });

describe('runTool', () => {
  it('passes input and arguments untouched', async () => {
    expect(await shell('cat; echo note >&2', { input: 'é' })).toEqual({ stdout: 'é', stderr: 'note\n' });
    expect((await runTool('echo', ['$HOME; `id`'], options)).stdout).toBe('$HOME; `id`\n');
  });

  it('names a missing tool and where to get it', async () => {
    expect(findTool('helm', { PATH: '' })).toBeUndefined();
    await expect(runTool('helm', [], { ...options, env: {} })).rejects.toMatchObject({
      code: 'missing-tool',
      remedy: expect.stringContaining('https://helm.sh'),
    });
  });

  it('reports the end of stderr and none of stdout', async () => {
    const error = await shell('echo hunter2; seq 20000 >&2; exit 3').catch((thrown) => thrown);
    expect(error.message).toMatch(/^sh failed with exit code 3:\n\(earlier output left out\)\n\d{5}\n.*20000$/s);
    expect(error.message).not.toContain('hunter2');
    expect(error.message.length).toBeLessThan(8200);
  });

  it('enforces the deadline and the output limit, and reports a failed start', async () => {
    await expect(shell('sleep 60', { timeoutMs: 50 })).rejects.toThrow('did not finish within 0.05s');
    await expect(shell('yes', { maxOutputBytes: 1000 })).rejects.toThrow('more than 1000 bytes');
    await expect(shell('true', { cwd: '/no/such/folder' })).rejects.toThrow('Cannot start sh in /no/such/folder');
  });

  it('kills what the tool started when cancelled', async () => {
    const cwd = mkdtempSync(join(tmpdir(), 'process-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const abort = new AbortController();
    const run = shell('while :; do echo >> beats; sleep 0.02; done & wait', { cwd, signal: abort.signal });
    await expect.poll(() => existsSync(join(cwd, 'beats')), { timeout: 10_000 }).toBe(true);
    abort.abort();
    await expect(run).rejects.toMatchObject({ code: 'cancelled' });
    const beats = readFileSync(join(cwd, 'beats')).length;
    await shell('sleep 0.3');
    expect(readFileSync(join(cwd, 'beats')).length).toBe(beats);
  });
});
