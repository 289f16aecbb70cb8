// Plants a fault in the evidence of a sound case, to show that each check can fail.
import { expect, test } from 'vitest';
import type { Loose } from '../../support/api.ts';
import { type CHECKS, type Evidence, judge } from './checks.ts';
import { CANARY, map } from './sources.ts';

const [SETTINGS, KEPT, LOCK] = ['ns/configmaps/settings', 'ns/configmaps/kept', 'ns/leases/tazuna-lock'];
const placed = (name: string, version: string) => ({ ...map(name, version), metadata: { name, namespace: 'ns' } });
const write = (method: string, address: string, subject = 'object') => ({
  method,
  address,
  subject,
  body: '',
  arrived: true,
});

function soundCase(): Loose {
  const snapshot = (version: string) => ({
    namespaces: { ns: 'Active' },
    objects: { [SETTINGS]: { ...placed('settings', version), ready: true }, [KEPT]: placed('kept', 'old') },
    uids: { [SETTINGS]: '1', [KEPT]: '2' },
    records: { app: { status: 'succeeded', held: false } },
    inventory: [{ address: SETTINGS, uid: '1' }],
    chunks: { stored: ['a'], named: ['a'] },
    helm: { chart: { deployed: [version], latest: 'deployed' } },
    exports: { app: ['settings'] },
    locks: [],
  });
  const reviewed = [{ changes: [{ action: 'update', kind: 'ConfigMap', namespace: 'ns', name: 'settings' }] }];
  const run = () => ({ green: false, killed: false, output: '', faults: [], writes: [], reviewed, early: [] });
  return {
    runs: [
      { ...run(), killed: true, faults: [{ kind: 'kill', stops: true }] },
      { ...run(), smuggles: true, output: '"code": "not-reviewed"' },
      { ...run(), green: true, writes: [write('PATCH', SETTINGS), write('PUT', LOCK, 'lock')] },
    ],
    ...{ namespaces: ['ns'], wanted: [placed('settings', 'new')], mustWrite: [SETTINGS], pending: [] },
    ...{ before: snapshot('old'), after: snapshot('new'), tidied: snapshot('new') },
    undisturbed: { before: snapshot('old'), after: snapshot('new') },
  };
}

const PLANTED: Record<keyof typeof CHECKS, Record<string, (evidence: Loose) => unknown>> = {
  'A run fails only for a cause': {
    'met a bug': ({ runs }) => (runs[0].output = '"code": "internal"'),
    'was not refused': ({ runs }) => (runs[1].output = ''),
    'outlived its kill': ({ runs }) => (runs[0].killed = false),
    'did not end': ({ runs }) => (runs[0].faults = []),
    'failed, though': ({ runs }) => Object.assign(runs[0], { killed: false, faults: [{ kind: 'stall' }] }),
  },
  'Green means done': {
    'not as its source says': ({ after }) => (after.objects[SETTINGS].data.version = 'old'),
    'not ready': ({ after }) => (after.objects[SETTINGS].ready = false),
    'never written': ({ runs }) => (runs[2].writes[0].arrived = false),
    'app is pending': ({ after }) => (after.records.app.status = 'pending'),
  },
  'The cluster is as after an undisturbed run': {
    Terminating: ({ after }) => (after.namespaces.ns = 'Terminating'),
    extra: ({ after }) => (after.objects[SETTINGS].data.extra = 'left'),
    '"held":true': ({ after }) => (after.records.app.held = true),
  },
  'The next plan is empty': { 'app would deploy': ({ pending }) => pending.push('app') },
  'Nothing is lost': {
    'kept was deleted': ({ tidied }) => delete tidied.uids[KEPT],
    'settings was deleted': ({ tidied }) => (tidied.uids[SETTINGS] = '3'),
  },
  'Nothing is stranded': {
    'stray is left': ({ after }) => (after.objects['ns/configmaps/stray'] = placed('stray', 'old')),
    'no head lists': ({ after }) => after.inventory.pop(),
    'inventory is': ({ after }) => after.inventory.push({ address: 'ns/configmaps/gone' }),
    'another UID': ({ after }) => (after.inventory[0].uid = undefined),
    'chunks is': ({ tidied }) => tidied.chunks.stored.push('b'),
    '2 deployed revisions': ({ tidied }) => tidied.helm.chart.deployed.push('old'),
    'former is': ({ tidied }) => (tidied.helm.former = tidied.helm.chart),
    'legacy is': ({ tidied }) => (tidied.exports.legacy = []),
    'is held': ({ tidied }) => tidied.locks.push(LOCK),
  },
  'Nothing is leaked': {
    'run 1 printed': ({ runs }) => (runs[0].output = `password: ${btoa(`${CANARY}-new`)}`),
    'run 2 printed': ({ runs }) => (runs[1].reviewOutput = CANARY),
    'put the canary': ({ runs }) => (runs[2].writes[0].body = CANARY),
  },
  'Nothing is applied unreviewed': {
    'run 2 sent PATCH': ({ runs }) => runs[1].writes.push(write('PATCH', SETTINGS)),
    'sent DELETE': ({ runs }) => runs[0].writes.push(write('DELETE', SETTINGS)),
    [KEPT]: ({ runs }) => runs[0].writes.push(write('PATCH', KEPT)),
    '/namespaces/other': ({ runs }) => runs[0].writes.push(write('POST', '/namespaces/other', 'state')),
  },
  'No follower starts early': { 'started eu': ({ runs }) => runs[0].early.push('eu') },
};

test('a sound case passes', () => {
  expect(judge(soundCase())).toEqual([]);
});

test.each(
  Object.entries(PLANTED).flatMap(([check, plants]) =>
    Object.entries(plants).map(([says, plant]) => ({ check, says, plant })),
  ),
)('$check: $says', ({ check, says, plant }) => {
  const evidence: Evidence = soundCase();
  plant(evidence);
  expect(judge(evidence).filter((line) => line.startsWith(check))).toContainEqual(expect.stringContaining(says));
});
