import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ensureTools } from '../../../src/action/tools/ensure-tools.ts';
import { DEFAULT_VERSIONS, platformOf, releaseOf } from '../../../src/action/tools/releases.ts';
import { tgzOf } from '../../support/artifacts.ts';
import { REPO_ROOT } from '../../support/tools.ts';

/** A runner with the given programs, and a mirror on loopback that has every default version. */
async function runnerWith(...programs) {
  const root = mkdtempSync(join(tmpdir(), 'tazuna-tools-'));
  for (const folder of ['bin', 'temp']) mkdirSync(join(root, folder));
  for (const name of programs) writeFileSync(join(root, 'bin', name), '', { mode: 0o755 });
  vi.stubEnv('RUNNER_TOOL_CACHE', join(root, 'cache')).stubEnv('RUNNER_TEMP', join(root, 'temp'));
  const files = new Map();
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true });
  });
  const publish = (tool, version, listed = (hash, name) => `${hash}  ${name}`) => {
    const { folder, archive, checksums, program } = releaseOf(
      tool,
      version,
      platformOf(process.platform, process.arch),
    );
    const script = `#!/bin/sh\necho ${tool} ${version}`;
    const bytes = program ? tgzOf({ LICENSE: '', [program]: script }) : script;
    const line = listed(createHash('sha256').update(bytes).digest('hex'), archive);
    files.set(`/tools${folder}${archive}`, bytes);
    files.set(`/tools${folder}${checksums}`, `${'0'.repeat(64)}  ${archive}.sbom\n${line}\n`);
  };
  for (const [tool, version] of Object.entries(DEFAULT_VERSIONS)) publish(tool, version);
  const ensure = async (
    needed,
    versions = {},
    mirror = `http://127.0.0.1:${server.address().port}/tools/`,
    more = {},
  ) => {
    const folders = await ensureTools(needed, { versions, mirror, env: { PATH: join(root, 'bin') }, ...more });
    return folders.map((folder) => execFileSync(join(folder, ...readdirSync(folder)), { encoding: 'utf8' }).trim());
  };
  return { ensure, publish, requests, leftovers: () => readdirSync(join(root, 'temp')) };
}

const atDefault = (...tools) => tools.map((tool) => `${tool} ${DEFAULT_VERSIONS[tool]}`);

describe('ensureTools', () => {
  it('installs what is lacking, and finds it in the tool cache the next time', async () => {
    const { ensure, requests, leftovers } = await runnerWith();
    const all = atDefault('kustomize', 'helm', 'helmfile', 'oras');
    expect(await ensure(['kustomize', 'helmfile', 'oras'])).toEqual(all);
    expect(requests.splice(0)).toHaveLength(8);
    expect(await ensure(['kustomize', 'helm', 'helmfile', 'oras'])).toEqual(all);
    expect(requests).toEqual([]);
    expect(leftovers()).toEqual([]);
  });

  it("uses the runner's programs, and kubectl for kustomize", async () => {
    const { ensure, requests } = await runnerWith('kubectl', 'helm', 'op');
    expect(await ensure(['kustomize', 'helm', 'op'], { helm: '' })).toEqual([]);
    expect(requests).toEqual([]);
  });

  it('installs kustomize beside kubectl where that is not enough', async () => {
    const { ensure } = await runnerWith('kubectl');
    expect(await ensure(['kustomize'], {}, undefined, { standaloneKustomize: true })).toEqual(atDefault('kustomize'));
  });

  it('installs sops, which is published without an archive', async () => {
    const { ensure, requests } = await runnerWith();
    expect(await ensure(['sops'])).toEqual(atDefault('sops'));
    expect(requests[1]).toMatch(/^\/tools\/getsops\/sops\/releases\/download\/(v[\d.]+)\/sops-\1\.\w+\.a\w\w64$/);
  });

  it('installs a given version although the runner has another', async () => {
    const { ensure, publish } = await runnerWith('helm');
    publish('helm', '3.19.0', (hash, name) => `${hash.toUpperCase()} *${name}\r`);
    expect(await ensure(['helm'], { helm: 'v3.19.0' })).toEqual(['helm 3.19.0']);
  });

  it.each([
    ['differs', (_hash, name) => `${'f'.repeat(64)}  ${name}`, /the SHA-256 of oras_\S+ is [\da-f]{64}, but/],
    ['is not listed', () => '', /has no checksum for oras_/],
  ])('caches nothing when the checksum %s', async (_case, listed, message) => {
    const { ensure, publish, leftovers } = await runnerWith();
    publish('oras', '9.0.0', listed);
    await expect(ensure([], { oras: '9.0.0' })).rejects.toThrow(message);
    await expect(ensure([], { oras: '9.0.0' })).rejects.toThrow(message);
    expect(leftovers()).toEqual([]);
  });

  it('explains what it cannot install', async () => {
    const { ensure } = await runnerWith();
    await expect(ensure(['helm'], { helm: '9.9.9' })).rejects.toThrow(/Cannot install helm 9.9.9: http.* \(.*404\)/);
    for (const helm of ['latest', '3.19', '../3.19.0']) {
      await expect(ensure(['helm'], { helm })).rejects.toThrow(`helm-version is "${helm}"`);
    }
    await expect(ensure(['helm'], {}, 'http://user:pass@127.0.0.1:1')).rejects.toThrow('without credentials');
    await expect(ensure(['op'])).rejects.toMatchObject({ remedy: expect.stringContaining('install-cli-action') });
  });
});

describe('releases', () => {
  it('defaults to the versions that the tests run', () => {
    const pins = readFileSync(join(REPO_ROOT, 'scripts/tools.txt'), 'utf8');
    const pinned = pins.matchAll(/^(?:main|sops) (?:kubernetes-|go-)?(sops|kustomize|helm|helmfile|oras)=(.+)$/gm);
    expect(Object.fromEntries([...pinned].map(([, tool, version]) => [tool, version]))).toEqual(DEFAULT_VERSIONS);
  });

  it("follows each publisher's naming", () => {
    const address = (tool, os, arch) => {
      const { origin, folder, archive, checksums, program } = releaseOf(tool, '1.2.3', platformOf(os, arch));
      return `${origin}${folder}{${archive},${checksums}} ${program}`;
    };
    expect(address('helm', 'darwin', 'arm64')).toBe(
      'https://get.helm.sh/{helm-v1.2.3-darwin-arm64.tar.gz,helm-v1.2.3-darwin-arm64.tar.gz.sha256sum} darwin-arm64/helm',
    );
    expect(address('kustomize', 'linux', 'x64')).toBe(
      'https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v1.2.3/{kustomize_v1.2.3_linux_amd64.tar.gz,checksums.txt} kustomize',
    );
    expect(address('helmfile', 'linux', 'arm64')).toBe(
      'https://github.com/helmfile/helmfile/releases/download/v1.2.3/{helmfile_1.2.3_linux_arm64.tar.gz,helmfile_1.2.3_checksums.txt} helmfile',
    );
    expect(address('oras', 'darwin', 'x64')).toBe(
      'https://github.com/oras-project/oras/releases/download/v1.2.3/{oras_1.2.3_darwin_amd64.tar.gz,oras_1.2.3_checksums.txt} oras',
    );
    expect([platformOf('win32', 'x64'), platformOf('linux', 's390x')]).toEqual([undefined, undefined]);
  });
});
