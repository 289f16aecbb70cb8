import { describe, expect, it } from 'vitest';
import { parseAnnotations } from '../../../src/objects/annotations/parse.ts';
import { decideByLifecycle, decideImmutable, hasFailed, mayBeAbsent } from '../../../src/plan/changes/lifecycle.ts';
import type { Loose } from '../../support/api.ts';
import { configMap, job, pod } from '../../support/objects.ts';

const MAP = configMap('a');
const JOB = job('a');
const TTL = { spec: { ttlSecondsAfterFinished: 0 } };
const TTL_JOB = job('a', TTL);
const withCondition = (type, status) => ({ ...JOB, status: { conditions: [{ type, status }] } });
const FAILED_JOB = withCondition('Failed', 'True');
const TERMINATING = { ...MAP, metadata: { name: 'a', deletionTimestamp: '2020-01-01T00:00:00Z' } };

const HOOK = { hook: true };
const deletes = (...deletePolicies) => ({ deletePolicies });
const skips = (...verbs) => ({ resourcePolicies: verbs.map((verb) => `skip-${verb}`) });
const IGNORES_FAILURE = { tracking: { blocking: true, ignoreFailure: true } };
const NOT_AWAITED = { tracking: { blocking: false, ignoreFailure: false } };
const UPGRADE_ONLY = { stages: { install: [], upgrade: ['main'] } };

const RECORDED = { sentHash: 'same' };
const WRITTEN = { ...RECORDED, uid: 'uid' };
const COMPLETED = { ...WRITTEN, completed: true };
const FAILED = { ...WRITTEN, completed: false };

function desired(source, directives = {}): Loose {
  return { source, directives: { ...parseAnnotations(source).directives, ...directives }, entry: RECORDED };
}

function decide(source, directives, live, recorded) {
  const decision = decideByLifecycle(desired(source, directives), live, recorded);
  return decision ? `${decision.routine ? 'routine ' : ''}${decision.action}` : 'compare';
}

describe('an absent object', () => {
  it.each([
    ['that is new', MAP, {}, undefined, 'create'],
    ['that was deleted', MAP, {}, WRITTEN, 'create'],
    ['with skip-create', MAP, skips('create'), undefined, 'unchanged'],
    ['with skip-update and skip-recreate', MAP, skips('update', 'recreate'), undefined, 'create'],
    ['that is a hook', MAP, HOOK, WRITTEN, 'routine create'],
    ['that is deleted on success', MAP, deletes('succeeded'), WRITTEN, 'routine create'],
    ['that the install left out', MAP, UPGRADE_ONLY, undefined, 'routine create'],
    ['that an upgrade has created before', MAP, UPGRADE_ONLY, WRITTEN, 'create'],
    ['that is no Job, but recorded as completed', MAP, {}, COMPLETED, 'create'],
  ])('%s', (_, source, directives, recorded, expected) => {
    expect(decide(source, directives, undefined, recorded)).toBe(expected);
  });
});

describe('an absent Job', () => {
  it.each([
    ['that is new', TTL_JOB, {}, undefined, 'create'],
    ['that completed', JOB, {}, COMPLETED, 'unchanged'],
    ['that completed and was deleted on success', JOB, deletes('succeeded'), COMPLETED, 'unchanged'],
    ['that completed from another source', JOB, {}, { ...COMPLETED, sentHash: 'old' }, 'create'],
    ['that completed as a hook', JOB, HOOK, COMPLETED, 'routine create'],
    ['that completed, with before-creation', JOB, deletes('before-creation'), COMPLETED, 'routine create'],
    ['that failed', TTL_JOB, {}, FAILED, 'create'],
    ['that failed, with failures ignored', JOB, IGNORES_FAILURE, FAILED, 'routine create'],
    ['with no known result, and failures ignored', JOB, IGNORES_FAILURE, WRITTEN, 'create'],
    ['with no known result and a TTL', TTL_JOB, {}, WRITTEN, 'unchanged'],
    ['with no known result and no TTL', JOB, {}, WRITTEN, 'create'],
    ['with a TTL that was never written', TTL_JOB, {}, RECORDED, 'create'],
  ])('%s', (_, source, directives, recorded, expected) => {
    expect(decide(source, directives, undefined, recorded)).toBe(expected);
  });
});

describe('a live object', () => {
  it.each([
    ['without policies', MAP, {}, 'compare'],
    ['with skip-update', MAP, skips('update'), 'unchanged'],
    ['with skip-create and skip-recreate', MAP, skips('create', 'recreate'), 'compare'],
    ['that is deleted on success', MAP, deletes('succeeded'), 'compare'],
    ['with before-creation', MAP, deletes('before-creation'), 'routine recreate'],
    [
      'with before-creation and skip-update',
      MAP,
      { ...deletes('before-creation'), ...skips('update') },
      'routine recreate',
    ],
    [
      'with before-creation and skip-recreate',
      MAP,
      { ...deletes('before-creation'), ...skips('recreate') },
      'unchanged',
    ],
    ['that is terminating', TERMINATING, {}, 'recreate'],
    ['that is a terminating hook', TERMINATING, HOOK, 'routine recreate'],
    ['that is terminating, with skip-create', TERMINATING, skips('create'), 'unchanged'],
    ['that is terminating, with skip-recreate', TERMINATING, skips('recreate'), 'recreate'],
    ['that failed', FAILED_JOB, {}, 'recreate'],
    ['that failed, with failures ignored', FAILED_JOB, IGNORES_FAILURE, 'routine recreate'],
    ['that failed, and is not waited for', FAILED_JOB, NOT_AWAITED, 'routine recreate'],
    ['that failed, with skip-update', FAILED_JOB, skips('update'), 'recreate'],
    ['that failed, with skip-recreate', FAILED_JOB, skips('recreate'), 'compare'],
  ])('%s', (_, live, directives, expected) => {
    expect(decide(live, directives, live, WRITTEN)).toBe(expected);
  });

  it.each([
    [TERMINATING, 'It is being deleted, and is created again once it is gone.'],
    [FAILED_JOB, 'It failed, and runs again.'],
  ])('says why it is recreated (%#)', (live, reason) => {
    expect(decideByLifecycle(desired(live), live, undefined)?.reason).toBe(reason);
  });
});

it.each([
  ['a failed Job', FAILED_JOB, true],
  ['a Job whose Failed condition is false', withCondition('Failed', 'False'), false],
  ['a complete Job', withCondition('Complete', 'True'), false],
  ['a failed Pod', { ...pod('a'), status: { phase: 'Failed' } }, true],
  ['a running Pod', { ...pod('a'), status: { phase: 'Running' } }, false],
  ['another kind', { ...MAP, status: { phase: 'Failed', conditions: FAILED_JOB.status.conditions } }, false],
])('hasFailed: %s', (_, live, expected) => {
  expect(hasFailed(live)).toBe(expected);
});

it.each([
  ['a Job with a TTL', TTL_JOB, {}, false, true],
  ['a Job without one', JOB, {}, false, false],
  ['another kind with such a field', { ...MAP, ...TTL }, {}, false, false],
  ['a delete policy, after an unfinished run', MAP, deletes('before-creation-if-immutable'), true, true],
  ['a delete policy, after a finished run', MAP, deletes('before-creation-if-immutable'), false, false],
  ['no delete policy, after an unfinished run', MAP, deletes(), true, false],
])('mayBeAbsent: %s', (_, source, directives, unfinished, expected) => {
  expect(mayBeAbsent(desired(source, directives), unfinished)).toBe(expected);
});

it.each([
  [deletes(), 'fail'],
  [deletes('failed'), 'fail'],
  [deletes('before-creation-if-immutable'), 'recreate'],
  [deletes('succeeded'), 'recreate'],
  [{ ...deletes('succeeded'), ...skips('delete') }, 'fail'],
  [skips('recreate'), 'skip'],
  [{ ...deletes('before-creation-if-immutable'), ...skips('recreate') }, 'skip'],
])('an immutable change with %j: %s', (directives, expected) => {
  expect(decideImmutable(desired(MAP, directives).directives)).toBe(expected);
});
