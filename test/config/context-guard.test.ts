import { describe, expect, it } from 'vitest';
import { checkClusterUid, checkContext, intendedPattern } from '../../src/config/context-guard.ts';

const guard = (patterns: string[], mode: 'or' | 'and' = 'or') => ({ patterns, mode, clusterUids: [] });

describe('checkContext', () => {
  it.each([
    [[], 'or', 'any', true],
    [['dev', 'prod'], 'or', 'prod', true],
    [['prod'], 'or', 'preprod-cluster', false],
    [['prod'], 'or', 'prod\n', false],
    [['a|ab'], 'or', 'ab', true],
    [['a|b'], 'or', 'ab', false],
    [['staging-.*', '.*-tokyo'], 'and', 'staging-tokyo', true],
    [['staging-.*', '.*-tokyo'], 'and', 'staging-osaka', false],
    [['(?i)PROD-[[:alpha:]]+\\z'], 'or', 'prod-tokyo', true],
    [['(a+)+b'], 'or', 'a'.repeat(100), false],
    [[''], 'or', 'any', false],
  ] as const)('%j under %s, for %j: %s', async (patterns, mode, context, allowed) => {
    const code = await checkContext(guard([...patterns], mode), context).catch((error) => error.code);
    expect(code).toBe(allowed ? undefined : 'context-guard');
  });

  it.each([
    ['^staging-', 'staging-.*'],
    ['-tokyo$', '.*-tokyo'],
    ['ing', '.*ing.*'],
    ['^dev-|^staging-', '(?:^dev-|^staging-).*'],
  ])('advises a form of %s that works', async (pattern, working) => {
    const error = await checkContext(guard([pattern]), 'staging-tokyo').catch((thrown) => thrown);
    expect(error.remedy).toContain(`write "${working}"`);
    await checkContext(guard([working]), 'staging-tokyo');
  });

  it('names the contexts that it would allow', async () => {
    const others = ['dev', 'prod-osaka', 'prod-tokyo'];
    const error = await checkContext(guard(['prod-.*', '.*-tokyo'], 'and'), 'dev', others).catch((thrown) => thrown);
    expect(error.remedy).toContain('it allows: prod-tokyo.');
  });

  it('advises nothing for a pattern that matches no part, whatever its syntax', async () => {
    for (const pattern of ['^prod$', '^staging$', '^*x', 'a|\\Qb']) {
      const error = await checkContext(guard([pattern]), 'staging-tokyo').catch((thrown) => thrown);
      expect(error.remedy).not.toContain('write');
    }
  });
});

it('suspects only patterns that look cut off', () => {
  expect(['^kind-', '^prod', 'kind-'].map(intendedPattern)).toEqual(['kind-.*', 'prod.*', 'kind-.*']);
  expect(['prod', '^prod$', '^kind-.*', '.*-tokyo$', '^prod-\\d', '^a|b', '^.*-prod'].filter(intendedPattern)).toEqual(
    [],
  );
});

it('checks the cluster UID, and is closed when it cannot', () => {
  const pinned = { ...guard([]), clusterUids: ['a', 'b'] };
  checkClusterUid(guard([]), undefined);
  checkClusterUid(pinned, 'b');
  expect(() => checkClusterUid(pinned, 'c')).toThrow('is c, not a or b');
  expect(() => checkClusterUid(pinned, undefined)).toThrow('cannot be read');
});
