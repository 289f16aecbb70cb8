import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { renderOras } from '../../../src/render/oras/oras.ts';
import { pushArtifact, startRegistryFront, tgzOf } from '../../support/artifacts.ts';
import { checkout } from '../../support/charts.ts';
import { type Registry, startRegistry } from '../../support/registry.ts';
import { encrypt, SOPS_ENV } from '../../support/sops.ts';
import { pathWithTools, run, toolPath } from '../../support/tools.ts';

let registry: Registry;
beforeAll(async () => {
  registry = await startRegistry();
});
afterAll(() => registry.stop());

const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const bundle = (name) => tgzOf({ 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': configMap(name) });
const push = (path, ...layers) => pushArtifact(`${registry.host}/${path}`, layers);

async function prepare(login?) {
  const { context, secrets } = checkout({});
  const directory = context.env.HOME;
  const front = await startRegistryFront(registry, login);
  onTestFinished(() => front.stop());
  const render = (path, options = {}, cache = 'use') => {
    const delegate = { type: 'kustomize', options: {} };
    const defaults = { reference: `${front.host}/${path}`, plainHTTP: true, insecureSkipVerify: false, delegate };
    return renderOras({ ...defaults, ...options }, { ...context, cache });
  };
  const nameFrom = async (path, cache?) => (await render(path, {}, cache)).objects[0].object.metadata.name;
  const cached = (...parts) => join(directory, '.cache/tazuna/oras/v1', ...parts);
  return { context, secrets, directory, front, render, nameFrom, cached };
}

describe('renderOras', () => {
  it('reads a base outside the artifact only when asked', async () => {
    const { render, directory } = await prepare();
    writeFileSync(join(directory, 'kustomization.yaml'), 'configMapGenerator: [{name: local}]');
    await push('team/outside:1', tgzOf({ 'kustomization.yaml': 'resources: [../../home]' }));
    await expect(render('team/outside:1')).rejects.toThrow('which is outside it');
    const delegate = { type: 'kustomize', options: { loadRestrictor: 'none' } };
    expect((await render('team/outside:1', { delegate })).objects).toHaveLength(1);
  });

  it('renders what "oras push" published, through either delegate', async () => {
    const { render, front, directory } = await prepare();
    const layer = tgzOf({
      'base/kustomization.yaml': 'resources: [a.yaml]',
      'base/a.yaml': configMap('plain'),
      'helmfile.yaml': 'releases: [{ name: "{{ .StateValues.release }}", chart: ./chart }]',
      'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0',
      'chart/templates/a.yaml': configMap('{{ .Release.Name }}'),
    });
    writeFileSync(join(directory, 'bundle.tgz'), layer);
    const args = ['push', '--plain-http', '--format=json', `${registry.host}/team/both:1`, 'bundle.tgz'];
    const { digest } = JSON.parse(await run(toolPath('oras'), args, { cwd: directory, env: { HOME: directory } }));

    const kustomize = { type: 'kustomize', options: { defaultNamespace: 'shop' } };
    expect(await render('team/both:1', { target: 'base', delegate: kustomize })).toMatchObject({
      origin: `${front.host}/team/both:1@${digest}`,
      objects: [{ object: { metadata: { name: 'plain' } }, defaultNamespace: 'shop' }],
    });
    const vars = { release: { from: 'static', value: 'from-var' } };
    const helmfile = { type: 'helmfile', options: { vars, extraValueFiles: [], includeCRDs: false, hooks: true } };
    const { objects } = await render('team/both:1', { delegate: helmfile });
    expect(objects).toMatchObject([{ object: { metadata: { name: 'from-var' } } }]);
  });

  it("decrypts an artifact's SOPS files", async () => {
    const { render, context, secrets } = await prepare();
    Object.assign(context.env, SOPS_ENV, { PATH: pathWithTools('sops') });
    const file = await encrypt('yaml', `${configMap('locked')}data: {a: one-1}`);
    await push('team/locked:1', tgzOf({ 'kustomization.yaml': 'resources: [a.yaml]', 'a.yaml': file }));
    expect((await render('team/locked:1')).objects[0].object.data).toEqual({ a: 'one-1' });
    expect(secrets).toContain('one-1');
  });

  it('follows a moved tag, and downloads a layer only once unless told to', async () => {
    const { nameFrom, front } = await prepare();
    const downloads = () => front.requests.splice(0).filter((url) => url.includes('/blobs/')).length;
    const first = await push('moving:main', bundle('first'));
    await expect(nameFrom('moving:main', 'offline')).rejects.toThrow('not in the cache');
    expect(await Promise.all([1, 2, 3].map(() => nameFrom('moving:main')))).toEqual(['first', 'first', 'first']);
    downloads();
    expect([await nameFrom('moving:main'), downloads()]).toEqual(['first', 0]);
    expect([await nameFrom('moving:main', 'refresh'), downloads()]).toEqual(['first', 1]);

    await push('moving:main', bundle('second'));
    expect([await nameFrom('moving:main', 'offline'), front.requests.length]).toEqual(['first', 0]);
    expect([await nameFrom('moving:main'), downloads()]).toEqual(['second', 1]);
    expect(await nameFrom('moving:main', 'offline')).toBe('second');
    expect([await nameFrom(`moving:main@${first}`), front.requests.length]).toEqual(['first', 0]);
  });

  it('uses neither a damaged download nor a damaged cache, and clears what a killed run left', async () => {
    const { nameFrom, front, cached } = await prepare();
    await push('damaged:1', bundle('intact'));
    front.damageBlobs = true;
    await expect(nameFrom('damaged:1')).rejects.toThrow(/digest|sent content/);
    expect(readdirSync(cached('partial'))).toEqual([]);
    front.damageBlobs = false;
    await nameFrom('damaged:1');

    for (const name of readdirSync(cached('blobs'))) writeFileSync(cached('blobs', name), bundle('swapped'));
    for (const name of ['abandoned', 'in-progress']) writeFileSync(cached('partial', name), '');
    utimesSync(cached('partial', 'abandoned'), 0, 0);
    await expect(nameFrom('damaged:1', 'offline')).rejects.toThrow('not in the cache');
    expect(await nameFrom('damaged:1')).toBe('intact');
    expect(readdirSync(cached('partial'))).toEqual(['in-progress']);
  });

  it("logs in with auth or Docker's store, and leaves no credential in arguments or on disk", async () => {
    const { render, front, context, secrets, directory } = await prepare('robot:s3cret:pass');
    await push('private:1', bundle('private'));
    const calls = join(directory, 'calls');
    const recorder = `#!/bin/sh\necho "$@" >> '${calls}'\nexec '${toolPath('oras')}' "$@"`;
    writeFileSync(join(directory, 'oras'), recorder, { mode: 0o755 });
    context.env.PATH = `${directory}:${context.env.PATH}`;

    const refused = { remedy: expect.stringContaining('oras.auth') };
    await expect(render('private:1')).rejects.toMatchObject(refused);
    await expect(render('private:1', { auth: { username: 'robot', password: 'wrong' } })).rejects.toMatchObject(
      refused,
    );
    expect((await render('private:1', { auth: { username: 'robot', password: 's3cret:pass' } })).objects).toHaveLength(
      1,
    );
    expect(secrets).toContain('s3cret:pass');
    expect(readFileSync(calls, 'utf8')).not.toMatch(/robot|s3cret/);
    const configs = [...readFileSync(calls, 'utf8').matchAll(/--registry-config (\S+)/g)];
    expect(configs.map(([, path]) => existsSync(path))).toEqual([false, false, false]);

    mkdirSync(join(directory, '.docker'));
    const auths = { [front.host]: { auth: btoa('robot:s3cret:pass') } };
    writeFileSync(join(directory, '.docker/config.json'), JSON.stringify({ auths }));
    expect((await render('private:1', {}, 'refresh')).objects).toHaveLength(1);
  });

  it('explains an artifact that it cannot use', async () => {
    const { render, front } = await prepare();
    await push('odd:two', bundle('a'), bundle('b'));
    await pushArtifact(`${registry.host}/odd:huge`, [bundle('a')], 2 ** 31);
    await expect(render('odd:two')).rejects.toThrow('has 2 layers');
    await expect(render('odd:huge')).rejects.toThrow('limit of 1 GiB');
    expect(front.requests.join()).not.toContain('/blobs/');

    await push('odd:text', Buffer.from(configMap('a')));
    await push('odd:fine', bundle('a'));
    await expect(render('odd:text')).rejects.toThrow(
      /Cannot unpack \S+odd:text@sha256:\w+: its layer is not a gzipped/,
    );
    await expect(render('odd:absent')).rejects.toThrow('not found');
    await expect(render('odd')).rejects.toThrow('is not a reference');
    await expect(render('odd:fine', { plainHTTP: false })).rejects.toMatchObject({
      remedy: expect.stringContaining('oras.plainHTTP'),
    });
    for (const target of ['missing', '..']) {
      await expect(render('odd:fine', { target })).rejects.toThrow(`does not contain the target "${target}"`);
    }
  });
});
