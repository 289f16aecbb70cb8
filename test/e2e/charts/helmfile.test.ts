import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { configMap, deployment, pod } from '../../support/objects.ts';
import { toolPath } from '../../support/tools.ts';

const SYNC = ['apply', '--sync', '--prune'];
const EVENTS = ['pre-install', 'post-install', 'pre-upgrade', 'pre-rollback', 'pre-delete', 'post-delete'];
const hook = (events) => ({ annotations: { 'helm.sh/hook': events } });
const crashing = (name, events) =>
  pod(name, { ...hook(events), image: 'testbed/crash', podSpec: { restartPolicy: 'Never' } });

/** A helmfile whose releases each have a ConfigMap of their name, and a hook for each event. */
function helmfileIn(sandbox) {
  let seen = 0;
  const helm = async (...args) =>
    JSON.parse((await sandbox.start(toolPath('helm'), [...args, '-n', sandbox.namespace, '-o', 'json']).done).stdout);
  return {
    write(releases, entries = [{}], top = {}) {
      const list = Object.entries(releases).map(([name, { data = {}, more = [], ...fields }]) => {
        const hooks = EVENTS.map((event) => configMap(`${name}.${event}`, {}, hook(event)));
        sandbox.chart(name, [configMap(name, { key: 'value', ...data }), ...hooks, ...more]);
        return { name, namespace: sandbox.namespace, chart: `./${name}`, ...fields };
      });
      sandbox.write({ 'helmfile.yaml': { ...top, releases: list } });
      sandbox.project({ manifests: entries.map((entry) => ({ name: 'apps', type: 'helmfile', path: '.', ...entry })) });
    },
    /** The hooks that were created since the last call, in order. */
    async ran() {
      const writes = await sandbox.writes();
      const recent = writes.slice(seen);
      seen = writes.length;
      return recent
        .filter(({ name, status }) => /^\w+\.p\w+-\w+$/.test(name ?? '') && status === 201)
        .map(({ name }) => name);
    },
    listed: async () => (await helm('list')).map(({ name, revision, status }) => `${name} ${revision} ${status}`),
    data: async (name) => (await sandbox.live(configMap(name)))?.data,
    plan: async () => (await sandbox.succeed(['plan', '--sync', '--prune', '--output', 'json'])).json,
  };
}

test.concurrent('each release installs, upgrades, rolls back and uninstalls by itself', async ({ sandbox }) => {
  const { write, ran, listed, data, plan } = helmfileIn(sandbox);
  const seen = { at: '{{ .Release.Revision }} {{ .Release.IsUpgrade }}' };
  const [api, db] = [{ needs: ['db'], data: seen }, { data: seen }];
  write({ api, db });
  await sandbox.succeed(SYNC);
  expect(await ran()).toEqual(['db.pre-install', 'db.post-install', 'api.pre-install', 'api.post-install']);
  expect(await plan()).toMatchObject({ hasChanges: false });

  write({ api: { ...api, data: { ...seen, v: '2' } }, db, web: { needs: ['api'], data: seen } });
  await sandbox.succeed(SYNC);
  expect(await ran()).toEqual(['api.pre-upgrade', 'web.pre-install', 'web.post-install']);
  expect(await Promise.all(['api', 'db', 'web'].map(data))).toMatchObject([
    { at: '2 true' },
    { at: '1 false' },
    { at: '1 false' },
  ]);
  expect(await listed()).toEqual(['api 2 deployed', 'db 1 deployed', 'web 1 deployed']);

  await sandbox.succeed(['rollback', 'apps']);
  expect(await ran()).toEqual(['api.pre-rollback', 'web.pre-delete', 'web.post-delete']);
  expect(await data('web')).toBeUndefined();
  expect(await listed()).toEqual(['api 3 deployed', 'db 1 deployed']);
  expect((await plan()).manifests[0].status).toBe('held');

  // Repairing an edit is a deploy of that release alone.
  write({ api, db });
  await sandbox.kubectl(['patch', 'configmap', 'db', '-p', '{"data":{"key":"edited"}}']);
  await sandbox.succeed(SYNC);
  expect(await ran()).toEqual(['db.pre-upgrade']);
  expect(await data('db')).toEqual({ key: 'value', at: '2 true' });

  await sandbox.succeed(['destroy', '--force'], { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await ran()).toEqual(['api.pre-delete', 'api.post-delete', 'db.pre-delete', 'db.post-delete']);
  expect(await listed()).toEqual([]);
}, 300_000);

test.concurrent('a rerun goes on from the release that failed, in a deploy and in an uninstall', async ({
  sandbox,
}) => {
  const { write, ran, listed, data, plan } = helmfileIn(sandbox);
  const releases = (more) => ({ a: {}, b: { needs: ['a'], more }, c: { needs: ['b'] } });
  write(releases([crashing('setup', 'pre-install')]));
  expect((await sandbox.tazuna(SYNC)).code).toBe(1);
  expect(await ran()).toEqual(['a.pre-install', 'a.post-install', 'b.pre-install']);
  expect(await listed()).toEqual(['a 1 deployed', 'b 1 failed']);

  write(releases([crashing('backup', 'pre-delete')]));
  await sandbox.succeed(SYNC);
  expect(await ran()).toEqual(['b.pre-install', 'b.post-install', 'c.pre-install', 'c.post-install']);

  write({ a: {}, c: { installed: false } });
  expect((await sandbox.succeed(['apply', '--sync'])).output).toContain('Does not uninstall');
  expect(await ran()).toEqual([]);
  expect((await sandbox.tazuna(SYNC)).output).toContain('--skip-uninstall-hooks');
  expect(await ran()).toEqual(['c.pre-delete', 'c.post-delete', 'b.pre-delete']);
  expect(await listed()).toEqual(['a 1 deployed', 'b 2 deployed']);
  await sandbox.succeed([...SYNC, '--skip-uninstall-hooks']);
  expect([await ran(), await data('b'), await listed()]).toEqual([[], undefined, ['a 1 deployed']]);
  expect((await plan()).manifests).toMatchObject([{ status: 'unchanged' }]);
}, 300_000);

test.concurrent('a release is not uninstalled when a selector leaves it out, when it moves, or if Helm installed it', async ({
  sandbox,
}) => {
  const { write, ran, listed, data } = helmfileIn(sandbox);
  const only = (name, release) => ({ name, helmfile: { selectors: [`name=${release}`] } });
  write({ a: {}, b: {}, theirs: { installed: false } });
  const helm = (...args) => sandbox.start(toolPath('helm'), [...args, '-n', sandbox.namespace, '--no-hooks']).done;
  await helm('install', 'theirs', './theirs', '--disable-openapi-validation');
  expect((await sandbox.succeed(SYNC)).output).toContain('theirs has installed: false, but stays');
  await helm('uninstall', 'theirs');
  await ran();

  write({ a: {}, b: { data: { v: '2' } } }, [only('apps', 'a')]);
  expect((await sandbox.succeed(SYNC)).output).toMatch(/Leaves alone, because helmfile.selectors.*\/b/);
  expect([await ran(), await data('b')]).toEqual([[], { key: 'value' }]);

  write({ a: {}, b: { data: { v: '2' } } }, [only('apps', 'a'), only('other', 'b')]);
  await sandbox.succeed(SYNC);
  expect([await ran(), await data('b')]).toMatchObject([['b.pre-upgrade'], { v: '2' }]);

  write({ a: {}, b: { data: { v: '2' } } }, [{ name: 'renamed' }]);
  await sandbox.succeed(SYNC);
  expect(await ran()).toEqual([]);
  expect(await listed()).toEqual([expect.stringMatching(/^a \d deployed/), expect.stringMatching(/^b \d deployed/)]);
}, 300_000);

test.concurrent("an atomic release is awaited for helmDefaults' timeout, and rolled back", async ({ sandbox }) => {
  const { write, ran } = helmfileIn(sandbox);
  const version = (image, timeout) =>
    write({ a: { more: [deployment('web', { image })] }, b: { needs: ['a'], data: { image } } }, [{}], {
      helmDefaults: { atomic: true, timeout },
    });
  version('app:1', 120);
  await sandbox.succeed(SYNC);
  await ran();

  version('testbed/never-ready', 2);
  const { json } = await sandbox.tazuna([...SYNC, '--output', 'json']);
  expect(json).toMatchObject({ outcome: 'failed', rollbacks: [{ manifest: 'apps', toRevision: 1 }] });
  expect(await ran()).toEqual(['a.pre-upgrade', 'a.pre-rollback']);
  expect((await sandbox.live(deployment('web'))).spec.template.spec.containers[0].image).toBe('app:1');
}, 300_000);

test.concurrent('sync hooks are reviewed, and run only at the apply of their release', async ({ sandbox }) => {
  const { write } = helmfileIn(sandbox);
  const version = (word) => {
    const args = [
      '-c',
      `echo ${word} {{\`{{ .Event.Name }}\`}} $(kubectl get cm a -n ${sandbox.namespace} -o name --ignore-not-found) >> log`,
    ];
    write({ a: { hooks: [{ events: ['presync', 'postsync'], command: 'sh', args }] } }, [
      { helmfile: { syncHooks: true } },
    ]);
  };
  version('reviewed');
  const { stdout } = await sandbox.succeed(['plan', '--sync', '--output', 'json']);
  expect(stdout).toContain('echo reviewed postsync');
  const { summary, manifests } = JSON.parse(stdout);
  expect(summary.create).toBe(manifests[0].changes.length - 2);
  sandbox.write({ 'plan.json': stdout });
  const apply = ['apply', '--sync', '--plan', 'plan.json', '--output', 'json'];

  version('swapped');
  expect((await sandbox.tazuna(apply)).json).toMatchObject({
    outcome: 'refused',
    unreviewed: [{ name: 'a-presync-1' }, { name: 'a-postsync-1' }],
  });
  expect(existsSync(sandbox.path('log'))).toBe(false);

  version('reviewed');
  await sandbox.succeed(apply);
  await sandbox.succeed(SYNC);
  expect(readFileSync(sandbox.path('log'), 'utf8')).toBe('reviewed presync\nreviewed postsync configmap/a\n');
}, 300_000);
