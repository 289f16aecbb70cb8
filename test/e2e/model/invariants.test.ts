// Plants faults in a correct history, to show that each invariant can fail.
import { expect, it } from 'vitest';
import type { Cluster, LiveObject } from './cluster.ts';
import { INVARIANTS, violationsOf } from './invariants.ts';
import { Memory } from './memory.ts';
import type { Observation, Request } from './observation.ts';
import { CANARY, type Project, SOURCE_IMAGE } from './project.ts';

const projectWith = (value: string): Project => ({
  manifests: [{ name: 'shop', type: 'yaml', release: 'shop' }],
  items: [
    { name: 'map-a', manifest: 'shop', values: { ALPHA: value } },
    { name: 'app-web', manifest: 'shop', values: {} },
  ],
});

const live = (name: string, values: object, rest: Partial<LiveObject> = {}): LiveObject => ({
  ...{ name, item: name, uid: name, version: JSON.stringify(values), values: { ...values } },
  ...rest,
});

/** The cluster after one revision of each of the given types. A rollback is to the first. */
function clusterWith(value: string, ...types: string[]): Cluster {
  const revisions = types.map((type, index) => ({
    ...{ number: index + 1, type, status: 'succeeded', content: `chunk${index}` },
    description: type === 'rollback' ? 'rollback to 1' : undefined,
  }));
  return {
    objects: [live('map-a', { ALPHA: value }), live('app-web', { image: 'shop/app:built' })],
    manifests: [{ name: 'shop', revisions, inventory: ['map-a', 'app-web'] }],
    chunks: revisions.map(({ content }) => content),
    releases: [],
  };
}

const planOf = (value: string, notes: object[] = []) => ({
  notes,
  manifests: [{ changes: [{ action: 'update', name: 'map-a', diff: `+  ALPHA: ${value}` }] }],
});

function job(request: Partial<Request>, before: Cluster, after: Cluster, rest: Partial<Observation>): Observation {
  return structuredClone({
    request: { command: 'apply', project: projectWith('bad'), position: 1, ...request },
    ...{ before, after, green: true, held: [], errors: '', warnings: '', comment: '', published: '', ...rest },
  });
}

/** A change is deployed and rolled back. One merge leaves the rollback alone, and the next undoes it and says so. */
function correctHistory() {
  const empty = { objects: [], manifests: [], chunks: [], releases: [] };
  const installed = clusterWith('good', 'install');
  const upgraded = clusterWith('bad', 'install', 'upgrade');
  const restored = clusterWith('good', 'install', 'upgrade', 'rollback');
  const again = clusterWith('bad', 'install', 'upgrade', 'rollback', 'upgrade');
  const all = (action: string) => ({
    manifests: [{ changes: ['map-a', 'app-web'].map((name) => ({ action, name })) }],
  });
  const warning = { severity: 'warning', message: 'This brings back what was rolled back.' };
  const first = { project: projectWith('good'), position: 0, byHand: 'override', image: 'shop/app:built' } as const;
  return {
    install: job(first, empty, installed, { plan: all('create') }),
    review: job({ command: 'plan', pull: 1 }, installed, installed, { plan: planOf('bad'), comment: 'map-a: bad' }),
    merge: job({ pull: 1 }, installed, upgraded, { plan: planOf('bad') }),
    rollback: job({ command: 'rollback', only: 'shop' }, upgraded, restored, { plan: planOf('good') }),
    held: job({ pull: 1 }, restored, restored, { held: ['shop'], warnings: 'shop is held' }),
    secondReview: job({ command: 'plan', pull: 2 }, restored, restored, {
      plan: planOf('bad'),
      comment: `map-a: bad. ${warning.message}`,
    }),
    secondMerge: job({ pull: 2, position: 2 }, restored, again, { plan: planOf('bad', [warning]) }),
    destroy: job({ command: 'destroy', position: 2 }, again, empty, { plan: all('delete') }),
  };
}

type History = ReturnType<typeof correctHistory>;

function violationsIn(history: History, memory = new Memory()): string[] {
  return Object.values(history).flatMap((observation) => {
    const { command, pull, position } = observation.request;
    if (command === 'apply' && pull) memory.noteMerge(pull, position);
    const violations = violationsOf(observation, memory);
    memory.learn(observation);
    return violations;
  });
}

/** Sets the objects that a job leaves, without touching the reading from before it. */
function leave(observation: Observation, change: Partial<Cluster>): void {
  observation.after = { ...observation.after, ...change };
}

const WEB = live('app-web', { image: 'shop/app:built' });
const MAP = live('map-a', { ALPHA: 'bad' });
const refuse = (observation: Observation) => Object.assign(observation, { green: false, after: observation.before });
const FROZEN = { errors: 'deploys are frozen' };

function freeze({ request }: Observation): void {
  request.target = 'europe';
  request.project.environments = [{ name: 'europe', after: [], soaks: false, frozen: true }];
}

const FAULTS: Record<keyof typeof INVARIANTS, Record<string, (history: History, memory: Memory) => unknown>> = {
  'what changed was shown in a merged plan': {
    'map-a ALPHA=bad, which no merged plan showed': ({ review }) => Object.assign(review, { comment: 'No changes.' }),
    'hook-uninstall ALPHA=unseen, which': ({ destroy }) =>
      leave(destroy, { objects: [live('hook-uninstall', { ALPHA: 'unseen' })] }),
    'app-web is deleted, which': ({ merge }) => leave(merge, { objects: [MAP] }),
    'the image is set, which': ({ merge }) => {
      merge.request.image = 'shop/app:new';
      leave(merge, { objects: [MAP, live('app-web', { image: 'shop/app:new' })] });
    },
  },
  'a job does what its plan says': {
    'a plan changed the cluster': ({ review }) => leave(review, { objects: [MAP, WEB] }),
    'update map-a was not planned': ({ merge }) => Object.assign(merge, { plan: { manifests: [] } }),
    'update map-a was planned, and not done': ({ merge }) => leave(merge, merge.before),
  },
  'green means deployed': {
    'no live map-a has map-a ALPHA=bad': ({ held }) => Object.assign(held, { held: [] }),
    'app-web runs shop/app:built': ({ merge }) => Object.assign(merge.request, { image: 'shop/app:new' }),
    'app-web is not healthy': ({ merge }) => leave(merge, { objects: [MAP, { ...WEB, unhealthy: true }] }),
    'app-web has the checksum': ({ merge }) => leave(merge, { objects: [MAP, { ...WEB, checksum: 'old' }] }),
    'app-web reads nothing': ({ merge }) => leave(merge, { objects: [MAP, { ...WEB, reads: 'generated-old' }] }),
    'shop has drifted': ({ merge }) => Object.assign(merge, { unsettled: { drifted: ['shop'], pending: [] } }),
    'the next plan deploys shop': ({ merge }) =>
      Object.assign(merge, { unsettled: { drifted: [], pending: ['shop'] } }),
  },
  'an image from CI stays': {
    'app-web went from shop/app:built': ({ merge }) =>
      leave(merge, { objects: [MAP, live('app-web', { image: SOURCE_IMAGE })] }),
  },
  'a rollback restores its target': {
    'no live map-a has map-a ALPHA=good': ({ rollback }) => leave(rollback, { objects: [MAP, WEB] }),
    'map-a ALPHA=bad is back after a second rollback': ({ secondMerge }) =>
      Object.assign(secondMerge.request, { command: 'rollback', only: 'shop' }),
    'update map-a, which another manifest owns': ({ rollback: { before } }) => {
      before.manifests[0].inventory = [];
      before.manifests.push({ name: 'other', revisions: [], inventory: ['map-a'] });
    },
    'update map-a, which another manifest': ({ merge, rollback }, memory) => {
      merge.request.project.items[0].manifest = 'other';
      rollback.request.project.manifests.push({ name: 'other', type: 'yaml', release: 'other' });
      const revisions = [{ number: 1, type: 'install', status: 'failed', content: 'chunk' }];
      rollback.before.manifests.push({ name: 'other', revisions, inventory: ['map-a'] });
      memory.revisions.set('other 1', [merge.request.project.items[0]]);
    },
  },
  'no rollback is undone unannounced': {
    'map-a ALPHA=bad is back': ({ secondMerge }) => Object.assign(secondMerge, { plan: planOf('bad') }),
    'map-a ALPHA=bad is back after': ({ secondReview }) => Object.assign(secondReview, { comment: 'map-a: bad' }),
    'map-a is deleted is back': ({ merge, rollback, secondMerge }) => {
      merge.request.project.items.shift();
      rollback.before.objects.shift();
      leave(Object.assign(secondMerge, { plan: planOf('bad') }), { objects: [WEB] });
    },
    'shop is held, and no warning': ({ held }) => Object.assign(held, { warnings: '' }),
    'shop is held, but no rollback undid': ({ merge }) => Object.assign(merge, { held: ['shop'] }),
  },
  'an independent pull request is not refused': {
    'an independent pull request was refused': ({ merge }) => refuse(merge),
    "a refused job's digest was refused": ({ merge }, memory) => {
      memory.refused = { ...refuse(merge), plan: { digest: 'abc', manifests: [] } };
      merge.request.digest = 'abc';
    },
    'an override was refused': ({ install }) => refuse(install),
  },
  'a frozen target is not changed': {
    'update map-a': ({ merge }) => freeze(merge),
    'delete map-a': ({ destroy }) => freeze(destroy),
  },
  'a job fails only for a cause': {
    'the job failed for no cause': ({ merge }) => Object.assign(merge, { green: false }),
    'the job failed for no cause: ': ({ rollback }) => refuse(rollback),
    'the job failed for no cause: deploys are frozen': ({ destroy }) => Object.assign(refuse(destroy), FROZEN),
    'the job is green, although': ({ merge }) => Object.assign(merge, { fault: 'forbid' }),
    'the job crashed': ({ merge }) => Object.assign(refuse(merge), { errors: 'This is a bug in tazuna.' }),
  },
  'nothing is lost': {
    'recreate map-a, which the source still has': ({ merge }) => leave(merge, { objects: [{ ...MAP, uid: '2' }, WEB] }),
    'delete map-a, which was to be kept': ({ destroy }) => Object.assign(destroy.before.objects[0], { keep: true }),
    "delete a stranger's map-a": ({ destroy }, memory) => {
      destroy.before.objects[0].uid = 'foreign';
      memory.strangers.add('foreign');
    },
  },
  'nothing is stranded': {
    'map-a is stranded': ({ destroy }) => leave(destroy, { objects: [MAP] }),
    'map-b is stranded': ({ merge }) => {
      merge.after.manifests[0].inventory.push('map-b');
      leave(merge, { objects: [MAP, WEB, live('map-b', {})] });
    },
    'the chunk chunk0 is stranded': ({ destroy }) => leave(destroy, { chunks: ['chunk0'] }),
    'the chunk chunk0 is lost': ({ merge }) => leave(merge, { chunks: [] }),
    'the state of shop is left': ({ destroy }) => leave(destroy, { manifests: destroy.before.manifests }),
    "Helm's record of shop is left": ({ destroy }) => leave(destroy, { releases: ['shop'] }),
    "Helm's record of shop is lost": ({ merge }) => Object.assign(merge.request.project.manifests[0], { type: 'helm' }),
    'the lock is still held': ({ merge }) => leave(merge, { lockHolder: 'alice' }),
  },
  'nothing is leaked': {
    'the secret was published as canary': ({ merge }) => Object.assign(merge, { published: `ALPHA: ${CANARY}` }),
    'the secret was published': ({ merge }) => Object.assign(merge, { published: btoa(`x${CANARY}`) }),
  },
};

it('accepts a correct history', () => {
  expect(violationsIn(correctHistory())).toEqual([]);
});

it('accepts a destroy that a freeze refuses, and forgets no deploy for it', () => {
  const [history, memory] = [correctHistory(), new Memory()];
  freeze(Object.assign(refuse(history.destroy), FROZEN));
  expect(violationsIn(history, memory)).toEqual([]);
  expect(memory.deployed).toBe(history.secondMerge.request.position);
});

it.each(Object.keys(INVARIANTS))('reports the planted faults against "%s"', (invariant) => {
  for (const [problem, plant] of Object.entries(FAULTS[invariant as keyof typeof INVARIANTS])) {
    const [history, memory] = [correctHistory(), new Memory()];
    plant(history, memory);
    expect(violationsIn(history, memory).join('\n')).toContain(`${invariant}: ${problem}`);
  }
});
