import { expect, test } from 'vitest';
import { EMPTY_CONTENT } from '../../src/desired/history.ts';
import { releaseRecordsOf, storedRelease, withSucceededReleases } from '../../src/desired/release-history.ts';
import { configMap } from '../support/objects.ts';

const named = (name) => ({ name, namespace: 'shop' });
/** A revision as older state has it: its releases are named only on its objects. */
const content = (versions) => ({
  ...EMPTY_CONTENT,
  objects: Object.entries(versions).map(([name, version]) => ({
    object: configMap(name, { version }),
    release: named(name),
  })),
});

test.for([
  { last: 'succeeded', attempts: [], expected: ['api deployed true'] },
  {
    last: 'failed',
    attempts: [content({ api: '2', db: '1' })],
    expected: ['api unfinished true', 'db unfinished false'],
  },
])('older state whose last run $last gives each release that status', ({ last, attempts, expected }) => {
  const record = { revisions: [{ type: 'upgrade', status: last }] };
  const records = releaseRecordsOf({ record, previous: content({ api: '1' }), attempts });
  expect(records.map(({ name, status, installed }) => `${name} ${status} ${installed}`)).toEqual(expected);
});

test("a chart's release is no release of a helmfile", () => {
  const previous = { ...content({ api: '1' }), chart: named('api') };
  expect(releaseRecordsOf({ previous, attempts: [] })).toEqual([]);
});

test('a release counts as deployed by the failed revision in which it succeeded', () => {
  const attempts = new Map([2, 3].map((number) => [number, content({ api: `${number}`, db: `${number}` })]));
  const releases = [
    { ...named('api'), revision: 2 },
    { ...named('db'), revision: 1 },
  ];
  const previous = withSucceededReleases(content({ api: '1', db: '1' }), attempts, { releases }, EMPTY_CONTENT);
  const versionOf = (name) => storedRelease(previous, `shop/${name}`)?.objects.map(({ object }) => object.data.version);
  expect([versionOf('api'), versionOf('db')]).toEqual([['2'], ['1']]);
});
