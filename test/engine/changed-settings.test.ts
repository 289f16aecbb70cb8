import { expect, test } from 'vitest';
import { changedSettings, checkSettingsOf, checksAfterSuccess } from '../../src/engine/checks/changed-settings.ts';

const none = { policies: [], freezes: [], preflight: 'warn' };
const strict = { ...none, policies: [{ name: 'p', hash: '1' }] };
const edited = { ...none, policies: [{ name: 'p', hash: '2' }] };
const doubled = { ...none, policies: [...strict.policies, ...edited.policies] };
const unchecked = { ...none, preflight: 'off' };

/** A command that succeeded for the manifests whose names are the letters of `names`. */
type Run = [command: string, names: string, project: object];

const planOf = (names: string) => ({ manifests: [...names].map((name) => ({ name })) });

function storeAfter(runs: Run[]) {
  const store = { project: {}, records: new Map() };
  for (const [command, names, project] of runs) {
    for (const name of names) command === 'destroy' ? store.records.delete(name) : store.records.set(name, {});
    store.project = checksAfterSuccess(
      store,
      planOf(names),
      command === 'apply' ? checkSettingsOf(project) : undefined,
    );
  }
  return store;
}

const first: Run = ['apply', 'ab', strict];

test.each<[string, Run[], string, object, string?]>([
  ['a first deploy', [], 'ab', strict],
  ['the same settings', [first], 'ab', strict],
  ['state without a record', [['apply', 'ab', none]], 'ab', strict, '"p" was added'],
  ['an edit', [first], 'ab', edited, '"p" was changed'],
  ['one of two policies of one name gone', [['apply', 'ab', doubled]], 'ab', strict, '"p" was changed'],
  ['a removal', [first], 'ab', none, '"p" was removed'],
  ['a removal with renamed manifests', [first], 'c', none, '"p" was removed'],
  ['a deployed removal', [first, ['apply', 'ab', none]], 'ab', none],
  ['a filtered run, for its own manifest', [first, ['apply', 'a', none]], 'a', none],
  ['a filtered run, for the other', [first, ['apply', 'a', none]], 'b', none, '"p" was removed'],
  ['two filtered runs', [first, ['apply', 'a', none], ['apply', 'b', none]], 'ab', none],
  [
    'a filtered run on state without a record',
    [
      ['apply', 'ab', none],
      ['apply', 'a', unchecked],
    ],
    'b',
    unchecked,
    'from warn to off',
  ],
  ['a rollback', [first, ['rollback', 'a', none]], 'a', none, '"p" was removed'],
  ['a destroy of another manifest', [first, ['destroy', 'a', none]], 'b', none, '"p" was removed'],
])('after %s', async (_, runs, names, project, expected) => {
  const { notes } = await changedSettings({ document: planOf(names) }, { project, store: storeAfter(runs) }, {});
  expect(notes.map(({ message }) => message)).toEqual(expected ? [expect.stringContaining(expected)] : []);
});

test.each<[Run[]]>([[[['apply', 'ab', none]]], [[first, ['apply', 'ab', none]]], [[first, ['destroy', 'ab', strict]]]])(
  'nothing is stored once no manifest has checks (%#)',
  (runs) => expect(storeAfter(runs).project).toStrictEqual({}),
);
