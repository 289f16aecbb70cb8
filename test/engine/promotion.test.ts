import { describe, expect, test } from 'vitest';
import type { NotGreenCause } from '../../src/contract/fleet.ts';
import {
  deploymentStamp,
  notGreen,
  type Stored,
  validGreenRecord,
  whyNotWhole,
} from '../../src/engine/promotion/green-record.ts';
import { incidentOf } from '../../src/engine/promotion/pod-incidents.ts';
import { failureOfSoak, type Soak } from '../../src/engine/promotion/soak.ts';
import { advance, type Look, type Trouble } from '../../src/engine/promotion/soak-clock.ts';
import { blamesChanges, errorFor } from '../../src/engine/promotion/verdict.ts';
import type { KubeObject } from '../../src/objects/object.ts';
import type { ManifestRecord, ProjectRecord, Revision } from '../../src/state/records.ts';

const STATES: Record<string, Trouble['state']> = { w: 'waiting', s: 'scaling', f: 'failed', p: 'paused' };

/** One look a second until the soak ends: `.` is healthy, `?` is unread, and a letter is a trouble of manifest app. */
function soakOf(looks: string, rules = { soakMs: 4000, timeoutMs: 3000 }): Soak {
  let soak: Soak = { rules, clock: { lapses: 0 }, last: { at: 0, troubles: [] } };
  for (const [second, sign] of [...looks].entries()) {
    if (soak.clock.end) throw new Error(`It ended before look ${second}`);
    const state = STATES[sign];
    const object = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' };
    const troubles = state ? [{ manifest: 'app', object, state, reason: state }] : [];
    const last: Look = { at: second * 1000, troubles, unread: sign === '?' ? 'no answer' : undefined };
    soak = { rules, clock: advance(soak.clock, last, rules), last };
  }
  return soak;
}

describe('a soak', () => {
  test.each([
    ['....', undefined, undefined],
    ['.....', 'passed', undefined],
    ['ww.....', 'passed', undefined],
    ['...w....', undefined, undefined],
    ['...w.....', 'passed', undefined],
    ['...?.....', 'passed', undefined],
    ['..s..', 'passed', undefined],
    ['...sss.', 'passed', undefined],
    ['..ssss', 'timed-out', 'unhealthy'],
    ['....f', 'failed', 'unhealthy'],
    ['..p', 'paused', 'paused'],
    ['.wwww', 'timed-out', 'unhealthy'],
    ['.ww.w.w', 'unsteady', 'unhealthy'],
    ['.????', 'timed-out', 'unfinished'],
  ])('%s ends as %s', (looks, end, cause) => {
    const soak = soakOf(looks);
    expect([soak.clock.end, end && failureOfSoak(soak)?.cause]).toEqual([end, cause]);
  });

  test('of no length is decided by one look', () => {
    const rules = { soakMs: 0, timeoutMs: 0 };
    expect(failureOfSoak(soakOf('.', rules))).toBeUndefined();
    expect(failureOfSoak(soakOf('w', rules))).toEqual(notGreen('unhealthy', 'Deployment api: waiting'));
  });

  test.each([
    ['f', ['app'], true],
    ['f', ['settings'], false],
    ['wwww', ['settings'], false],
    ['.f', ['settings'], true],
    ['.wwww', ['settings'], true],
  ])('%s counts against %j: %s', (looks, changed, expected) => {
    expect(blamesChanges(soakOf(looks), changed)).toBe(expected);
  });
});

test.each<[NotGreenCause, ...boolean[]]>([
  ['held', false, true],
  ['paused', false, true],
  ['unhealthy', true, true],
  ['overtaken', true, true],
  ['unfinished', true, true],
  ['partial', false, false],
  ['no-commit', false, false],
  ['no-wait', false, false],
])('%s fails a run that soaks: %s, and one that is followed: %s', (cause, ...expected) => {
  const fails = (soaks: boolean, followed: boolean) => errorFor(notGreen(cause, ''), { soaks, followed }) !== undefined;
  expect([fails(false, false), fails(true, false), fails(false, true)]).toEqual([false, ...expected]);
});

function pod(restartCount: number, readySince?: string): KubeObject {
  const conditions = [{ type: 'Ready', status: readySince ? 'True' : 'False', lastTransitionTime: readySince ?? '' }];
  const status = { conditions, containerStatuses: [{ name: 'app', restartCount }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'api-1' }, status };
}

test.each([
  ['restarts from before the soak', pod(3, 't1'), pod(3, 't1'), undefined],
  ['a crash between looks', pod(3, 't1'), pod(4, 't1'), 'failed'],
  ['a new pod', undefined, pod(0), undefined],
  ['a new pod that has crashed', undefined, pod(1, 't2'), 'failed'],
  ['a pod that becomes ready', pod(0), pod(0, 't2'), undefined],
  ['a pod that is no longer ready', pod(0, 't1'), pod(0), 'waiting'],
  ['a pod that was not ready between looks', pod(0, 't1'), pod(0, 't2'), 'waiting'],
])('%s', (_, before, now, state) => {
  expect(incidentOf(now, before)?.state).toBe(state);
});

describe('state', () => {
  const first: Revision = { number: 1, status: 'succeeded', type: 'install', startedAt: '', content: 'one' };
  const second = { ...first, number: 2, content: 'two' };

  interface Change {
    record?: Partial<ManifestRecord>;
    project?: Partial<ProjectRecord>;
    names?: string[];
    soakMs?: number;
  }

  function stored({ record, project, names = ['app'], soakMs = 60 }: Change): Stored {
    const app: ManifestRecord = { name: 'app', type: 'yaml', dependsOn: [], inventory: [], revisions: [first] };
    return {
      project: { manifests: names.map((name) => ({ name })), stage: { soakMs, graph: new Map() } },
      store: {
        records: new Map([['app', { ...app, ...record }]]),
        project: { deployedCommits: { app: 'c1' }, deployedRevisions: { app: 1 }, ...project },
      },
    };
  }

  test.each<[string, Change, boolean, NotGreenCause?]>([
    ['nothing', {}, true],
    ['a shorter soak', { soakMs: 30 }, true],
    ["another file's deploy", { project: { deployedCommits: { app: 'c1', other: 'c2' } } }, true],
    ['a longer soak', { soakMs: 90 }, false],
    ['another commit', { project: { deployedCommits: { app: 'c2' } } }, false, 'partial'],
    ['an apply without a commit', { record: { revisions: [first, second] } }, false, 'partial'],
    ['a failed apply', { record: { revisions: [first, { ...second, status: 'failed' }] } }, false, 'partial'],
    ['a rollback', { record: { revisions: [first, second], heldSource: 'x' } }, false, 'held'],
    ['a killed destroy', { record: { uninstalling: true } }, false, 'partial'],
    ['a new manifest', { names: ['app', 'new'] }, false, 'partial'],
  ])('after %s', (_, change, isStillGreen, cause) => {
    const green = { commit: 'c1', stamp: deploymentStamp(stored({})), soakMs: 60 };
    const now = stored({ ...change, project: { green, ...change.project } });
    expect([validGreenRecord(now) !== undefined, whyNotWhole(now, 'c1')?.cause]).toEqual([isStillGreen, cause]);
  });
});
