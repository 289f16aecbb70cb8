// Kills an apply at seeded points among its writes. TAZUNA_SOAK=1 runs all fifty.
import { createHash } from 'node:crypto';
import { expect, inject } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { test } from '../../support/e2e.ts';
import type { ProxiedRequest } from '../../support/fault-proxy.ts';
import { configMap, deployment, job, secret, service } from '../../support/objects.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { APPLY, PLAN, stateSecrets, storedRecords } from './stored-state.ts';

type Source = Record<string, Loose[]>;

const labels = { watched: 'yes' };
const map = (name: string, version: string, annotations = {}) => configMap(name, { version }, { labels, annotations });
const RECREATED = { 'werf.io/delete-policy': 'before-creation-if-immutable' };
const frozen = (version: string) => ({ ...map('frozen', version, RECREATED), immutable: true });
const api = (image: string) => deployment('api', { labels, image, replicas: 1 });

// From `old` to `new`, objects are created, updated, recreated, moved and pruned, and manifests come and go.
const SOURCES = {
  old: {
    app: [map('settings', 'old'), map('mover', 'old'), map('obsolete', 'old'), frozen('old'), api('app:1')],
    chart: [map('values', 'old'), map('unwanted', 'old')],
    legacy: [map('legacy', 'old')],
  },
  new: {
    app: [map('settings', 'new'), secret('key', { version: 'new' }, { labels }), frozen('new'), api('app:2')],
    chart: [map('values', 'new'), service('web', { labels }), job('seed', { labels })],
    extra: [map('mover', 'new'), map('extra', 'new')],
  },
  bare: { app: [map('settings', 'bare')], chart: [map('values', 'bare')] },
} satisfies Record<string, Source>;

const KINDS = [map('', ''), secret('', {}), service(''), job(''), api('')];

function write(sandbox: Sandbox, source: Source): void {
  const manifests = Object.entries(source).map(([name, objects]) =>
    name === 'chart' ? sandbox.chart(name, objects) : sandbox.kustomization(name, objects),
  );
  sandbox.project({ manifests });
}

/** Renewals come by the clock, so counting them would move the points. */
function isCounted({ write, body }: ProxiedRequest): boolean {
  return write && !body.includes('/spec/renewTime');
}

async function prepare(sandbox: Sandbox, upgrade: boolean) {
  if (upgrade) {
    write(sandbox, SOURCES.old);
    await sandbox.succeed(APPLY);
  }
  write(sandbox, SOURCES.new);
  return sandbox.faultProxy();
}

async function countWrites(upgrade: boolean): Promise<number> {
  const sandbox = await Sandbox.create(inject('testbed'));
  try {
    const proxy = await prepare(sandbox, upgrade);
    await sandbox.succeed([...APPLY, '--kubeconfig', proxy.kubeconfig]);
    return proxy.requests.filter(isCounted).length;
  } finally {
    await sandbox.dispose();
  }
}

const writeCounts = new Map<boolean, number>();

const POINTS = Array.from({ length: process.env.TAZUNA_SOAK === '1' ? 50 : 3 }, (_, index) => {
  const seed = index + 1;
  const [position = 0, arrival = 0] = createHash('sha256').update(`kill ${seed}`).digest();
  return {
    seed,
    upgrade: seed % 4 !== 3,
    percent: Math.floor((position / 256) * 100),
    arrives: arrival % 2 === 0,
    next: (['bare', 'old', 'new'] as const)[seed % 3],
  };
});

test.for(POINTS)(
  'seed $seed: killed after $percent percent of its writes, then the source is $next',
  async ({ upgrade, percent, arrives, next }, { sandbox }) => {
    const writes = writeCounts.get(upgrade) ?? (await countWrites(upgrade));
    writeCounts.set(upgrade, writes);
    const proxy = await prepare(sandbox, upgrade);
    const doomed = sandbox.spawn([...APPLY, '--kubeconfig', proxy.kubeconfig]);
    const skip = Math.floor((writes * percent) / 100);
    const fault = arrives ? 'lose-answer' : 'hang';
    proxy.add({ match: isCounted, skip, fault, run: () => doomed.child.kill('SIGKILL') });
    expect((await doomed.done).signal).toBe('SIGKILL');

    const wanted = Object.values(SOURCES[next]).flat();
    write(sandbox, SOURCES[next]);
    await sandbox.succeed(APPLY);

    const { namespace } = sandbox;
    const lists = KINDS.map((type) => sandbox.api.list({ ...type, namespace }, { labelSelector: 'watched=yes' }));
    const byName = (objects: Loose[]) => Object.fromEntries(objects.map((each) => [each.metadata.name, each]));
    const live = byName((await Promise.all(lists)).flat());
    expect(Object.keys(live).sort()).toEqual(Object.keys(byName(wanted)).sort());
    expect(live).toMatchObject(byName(wanted));
    expect((await sandbox.succeed(PLAN)).json.hasChanges).toBe(false);

    const records = await storedRecords(sandbox);
    const listed = records.flatMap(({ inventory }) => inventory.map(({ name, uid }: Loose) => `${name} ${uid}`));
    expect(listed.sort()).toEqual(
      Object.values(live)
        .map(({ metadata }) => `${metadata.name} ${metadata.uid}`)
        .sort(),
    );
    expect(records.map(({ name, revisions }) => `${name} ${revisions.at(-1).status}`).sort()).toEqual(
      Object.keys(SOURCES[next]).map((name) => `${name} succeeded`),
    );
    const contents = new Set(records.flatMap(({ revisions }) => revisions.map(({ content }: Loose) => content)));
    expect(await stateSecrets(sandbox, 'chunk')).toHaveLength(contents.size);
    const deployed = { labelSelector: 'owner=helm,status=deployed' };
    expect(await sandbox.api.list({ apiVersion: 'v1', kind: 'Secret', namespace }, deployed)).toHaveLength(1);
  },
);
