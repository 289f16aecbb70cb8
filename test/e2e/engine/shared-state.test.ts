import { rmSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import { configMap } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { actionsIn, apply, notesIn, SYNC } from './plans.ts';

async function git(sandbox: Sandbox, ...args: string[]) {
  expect(await sandbox.start('git', args).done).toMatchObject({ code: 0 });
}

/** Writes a project named k8s that deploys the ConfigMap `team`, and returns the flags that choose it. */
function project(sandbox: Sandbox, team: string, manifest: string, { metadata = {}, spec = {} } = {}) {
  const manifests = [sandbox.kustomization(`${team}/app`, [configMap(team)], { name: manifest, path: 'app' })];
  const file = `${team}/tazuna.yaml`;
  sandbox.write({
    [file]: {
      metadata: { name: 'k8s', ...metadata },
      spec: { stateNamespace: sandbox.stateNamespace, manifests, ...spec },
    },
  });
  return ['--file-path', file];
}

async function refusal(sandbox: Sandbox, ...args: string[]) {
  const { json } = await sandbox.tazuna(args, { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(json.error?.code).toBe('state');
  return `${json.error.message} ${json.error.remedy}`;
}

async function heads(sandbox: Sandbox) {
  const secrets: Loose[] = await sandbox.api.list({
    apiVersion: 'v1',
    kind: 'Secret',
    namespace: sandbox.stateNamespace,
  });
  return secrets
    .filter(({ metadata }) => metadata.name.startsWith('tazuna.manifest.'))
    .map((secret) => ({
      secret: { apiVersion: 'v1', kind: 'Secret', ...secret },
      record: JSON.parse(gunzipSync(Buffer.from(secret.data.record, 'base64')).toString()),
    }));
}

test.concurrent("a file cannot prune, destroy or roll back another file's manifests", async ({ sandbox }) => {
  await git(sandbox, 'init', '-q');
  await git(sandbox, 'remote', 'add', 'origin', 'https://me:s3cret@example.com/acme/shop.git');
  const billing = project(sandbox, 'billing', 'app');
  await apply(sandbox, ...billing);
  const owner = 'belongs to acme/shop:billing/tazuna.yaml';

  expect((await heads(sandbox))[0]?.record.origin).toEqual({ repository: 'acme/shop', path: 'billing/tazuna.yaml' });
  expect(await refusal(sandbox, 'apply', ...SYNC, ...project(sandbox, 'search', 'other'))).toContain(owner);
  const search = project(sandbox, 'search', 'app');
  expect(await refusal(sandbox, 'apply', ...SYNC, ...search)).toContain(owner);
  expect(await refusal(sandbox, 'destroy', '--force', '-o', 'json', ...search)).toContain(owner);

  await git(sandbox, 'remote', 'set-url', 'origin', 'git@example.com:other/shop.git');
  const movedFrom = 'acme/shop:billing/tazuna.yaml';
  expect(await refusal(sandbox, 'rollback', 'app', '1', '-o', 'json', ...billing)).toContain(`to "${movedFrom}"`);
  project(sandbox, 'billing', 'app', { metadata: { movedFrom } });
  expect(actionsIn((await apply(sandbox, ...billing)).plan)).toEqual([]);
  expect((await heads(sandbox))[0]?.record.origin.repository).toBe('other/shop');

  // The file moves: its old place is gone, and the new one lists the same manifest.
  rmSync(sandbox.path('billing'), { recursive: true });
  expect(actionsIn((await apply(sandbox, ...search)).plan)).toEqual([
    'create ConfigMap search',
    'delete ConfigMap billing',
  ]);
  expect((await heads(sandbox))[0]?.record.origin.path).toBe('search/tazuna.yaml');
});

test.concurrent('state without an origin goes to the file that renders its objects', async ({ sandbox }) => {
  await git(sandbox, 'init', '-q');
  const billing = project(sandbox, 'billing', 'app');
  await apply(sandbox, ...billing);
  for (const { secret, record } of await heads(sandbox)) {
    const older = gzipSync(JSON.stringify({ ...record, origin: undefined }));
    await sandbox.api.patch(secret, { data: { record: older.toString('base64') } });
  }

  for (const manifest of ['other', 'app']) {
    const search = project(sandbox, 'search', manifest);
    expect(await refusal(sandbox, 'apply', ...SYNC, ...search)).toContain('belongs to billing/tazuna.yaml');
  }
  expect(actionsIn((await apply(sandbox, ...billing)).plan)).toEqual([]);
  expect((await heads(sandbox))[0]?.record.origin).toEqual({ path: 'billing/tazuna.yaml' });
});

test.concurrent('an emptied include keeps its manifests until it says that it has none', async ({ sandbox }) => {
  const [included, direct] = ['included', 'direct'].map((name) => sandbox.kustomization(name, [configMap(name)]));
  const includes = [{ path: 'team.yaml' }];
  sandbox.write({ 'team.yaml': { spec: { manifests: [included] } } });
  sandbox.project({ manifests: [{ includes }, direct] });
  await apply(sandbox);

  sandbox.write({ 'team.yaml': '' });
  sandbox.project({ manifests: [{ includes }] });
  const { plan } = await apply(sandbox);
  expect(actionsIn(plan)).toEqual(['delete ConfigMap direct']);
  expect(notesIn(plan)).toContain('missing in team.yaml: included');

  sandbox.write({ 'team.yaml': { spec: { manifests: [] } } });
  expect(actionsIn((await apply(sandbox)).plan)).toEqual(['delete ConfigMap included']);
});
