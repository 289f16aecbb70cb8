import { describe, expect, it } from 'vitest';
import { EMPTY_CONTENT } from '../../src/desired/history.ts';
import { refuseStaleRerun, rollbackTarget, undoneBy } from '../../src/desired/rollback.ts';
import { isSuspended } from '../../src/desired/suspension.ts';
import { objectId } from '../../src/objects/object.ts';
import type { Loose } from '../support/api.ts';

const REVISIONS: Loose = {
  ok: { type: 'upgrade', status: 'succeeded' },
  failed: { type: 'upgrade', status: 'failed' },
  killed: { type: 'upgrade', status: 'pending' },
  rollback: { type: 'rollback', status: 'succeeded' },
  'failed-rollback': { type: 'rollback', status: 'failed' },
  'killed-rollback': { type: 'rollback', status: 'pending' },
};

function target(history: string, { to, type = 'helm', previousIsImported = false }: Loose) {
  const revisions = history.split(' ').map((word, index) => ({ number: index + 1, ...REVISIONS[word] }));
  return rollbackTarget({ name: 'web', type, revisions } as Loose, { previousIsImported } as Loose, to).number;
}

describe('the target of a rollback', () => {
  it.each([
    ['ok ok ok', {}, 2],
    ['ok ok failed', {}, 2],
    ['ok ok killed', {}, 2],
    ['ok failed killed ok', {}, 1],
    ['ok ok rollback', {}, 2],
    ['ok ok failed-rollback', {}, 1],
    ['ok ok killed-rollback failed-rollback', {}, 1],
    ['ok ok', { previousIsImported: true }, 2],
    ['ok ok ok', { to: 1 }, 1],
    ['ok ok ok', { to: 3 }, 3],
    ['ok ok', { type: 'helmfile' }, 1],
  ])('after "%s" with %j is revision %i', (history, options, expected) => {
    expect(target(history, options)).toBe(expected);
  });

  it.each([
    ['ok', {}, 'no earlier successful revision', 'revisions: 1.'],
    ['failed failed', {}, 'no earlier successful revision', 'revisions: none.'],
    ['failed-rollback', {}, 'no earlier successful revision', 'revisions: none.'],
    ['ok failed ok', { to: 2 }, 'no successful revision 2', 'revisions: 1, 3.'],
    ['ok ok', { to: 9 }, 'no successful revision 9', 'revisions: 1, 2.'],
    ['ok ok', { type: 'genesissecret' }, 'a rollback never reverts', 'in the provider'],
  ])('after "%s" with %j is refused', (history, options, message, remedy) => {
    expect(() => target(history, options)).toThrow(
      expect.objectContaining({ message: expect.stringContaining(message), remedy: expect.stringContaining(remedy) }),
    );
  });
});

it('refuses the rerun of a job only after a later run has replaced its rollback', () => {
  const after = (...ids: (string | undefined)[]): Loose => ({
    revisions: ids.map((runId, number) => ({ number, runId })),
  });
  expect(() => refuseStaleRerun(after(undefined, 'job', undefined), 'job')).toThrow('revision 2 has replaced it');
  expect(() => refuseStaleRerun(after('job', 'other'), 'job')).toThrow('revision 1 has replaced it');
  expect(() => refuseStaleRerun(after('job', 'job'), 'job')).not.toThrow();
  expect(() => refuseStaleRerun(after('job', undefined), 'other')).not.toThrow();
  expect(() => refuseStaleRerun(after(undefined, 'job'), undefined)).not.toThrow();
});

const image = (ref: string, name = 'web') => ({ name, ref, sourceValues: ['web:0'] });
const content = (sourceHash: string, more: Loose = {}) => ({ ...EMPTY_CONTENT, sourceHash, ...more });

describe('a rollback', () => {
  const configMap = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
  const holding = (...names: string[]) => content('', { objects: names.map((name) => ({ object: configMap(name) })) });

  it('may delete what the last success and the attempts since have added', () => {
    const history: Loose = { previous: holding('a', 'b'), attempts: [holding('a', 'c'), holding('d')] };
    const { undone } = undoneBy(holding('a', 'old'), history, undefined);
    expect([...undone]).toEqual(['b', 'c', 'd'].map((name) => objectId(configMap(name))));
  });

  it.each([
    ['suspends the source that it undoes', content('bad'), 'bad'],
    ['suspends the same source if it undoes an image', content('good', { images: [image('web:2')] }), 'good'],
    ['ends the suspension if it restores the last deploy', content('good'), undefined],
    ['keeps the suspension if the last deploy is no longer stored', undefined, 'earlier'],
  ])('%s', (_, lastDeploy, expected) => {
    const history: Loose = { record: { heldSource: 'earlier' }, attempts: [] };
    expect(undoneBy(content('good'), history, lastDeploy).heldSource).toBe(expected);
  });
});

const withImages = (...images: Loose[]) => content('bad', { images });
const withPolicy = content('bad', { upgradePolicy: { rules: [] } });
const [two, three, sidecar] = [image('web:2'), image('web:3'), image('proxy:1', 'proxy')];

it.each<[string, boolean, Loose]>([
  ['the same source', true, {}],
  ['no rollback', false, { heldSource: undefined, undone: undefined }],
  ['a new source', false, { content: content('new') }],
  ['a render that differs only by release values', true, { content: content('new'), rendersAsUndone: true }],
  ['a render like a deploy that was not the one suspended', false, { heldSource: 'other', rendersAsUndone: true }],
  ['a rerun of the failed commit', false, { commit: 'c1', failedCommit: 'c1' }],
  ['a later commit', true, { commit: 'c2', failedCommit: 'c1' }],
  ['no commit', true, { failedCommit: 'c1' }],
  ['a new upgrade policy', false, { content: withPolicy }],
  ['a removed upgrade policy', false, { undone: withPolicy }],
  ['the same upgrade policy', true, { content: withPolicy, undone: withPolicy }],
  ['the image that was rolled back', true, { content: withImages(two), undone: withImages(two), given: [two] }],
  ['a new image', false, { content: withImages(three), undone: withImages(two), given: [three] }],
  [
    'one new image of two',
    false,
    { content: withImages(two, sidecar), undone: withImages(two), given: [two, sidecar] },
  ],
  ['an image that an earlier run set', true, { content: withImages(three), undone: withImages(two) }],
  ['the same image given under another name', true, { content: withImages(three), given: [image('web:3', 'api')] }],
  ['a given image that matches nothing here', true, { content: withImages(three), given: [two] }],
  ['the undone revision gone', true, { content: withPolicy, undone: undefined }],
  ['the undone revision gone and an image', false, { content: withImages(two), undone: undefined, given: [two] }],
])('with %s, suspension is %s', (_, expected, input) => {
  const base = {
    heldSource: 'bad',
    undone: content('bad'),
    content: content('bad'),
    rendersAsUndone: false,
    given: [],
  };
  expect(isSuspended({ ...base, ...input })).toBe(expected);
});
