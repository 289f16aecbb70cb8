import { expect, it } from 'vitest';
import type { Checkout } from '../../../src/config/checkout.ts';
import {
  locationToRecord,
  type OwnerEvidence,
  otherOwnerOf,
  type RecordedManifest,
} from '../../../src/desired/ownership/owners.ts';

const HERE = { repository: 'acme/shop', path: 'a/tazuna.yaml' };
const SIBLING = { ...HERE, path: 'b/tazuna.yaml' };
const laptop: Checkout = { root: '/shop', remotes: ['acme/shop'], location: HERE };
const runner: Checkout = { ...laptop, location: { ...HERE, repositoryId: '7' } };
const fork: Checkout = { ...laptop, remotes: ['me/shop', 'acme/shop'], location: { ...HERE, repository: 'me/shop' } };
const noGit: Checkout = { remotes: [], location: { path: '/copy/tazuna.yaml' } };
const sibling = (lists?: string[]) => ({ otherFiles: new Map([[SIBLING.path, lists]]) });
const unlisted = { listed: new Set(['web']) };

it.each<[string, Partial<RecordedManifest>, Partial<OwnerEvidence>, string | undefined]>([
  ['the same file', { origin: HERE }, unlisted, undefined],
  ['a laptop after CI', { origin: runner.location }, {}, undefined],
  ['a clone of a fork', { origin: HERE }, { checkout: fork }, undefined],
  ['a copy without git', { origin: HERE }, { checkout: noGit }, undefined],
  ['a renamed repository', { origin: { ...runner.location, repository: 'old/x' } }, { checkout: runner }, undefined],
  ['a reused name', { origin: { ...HERE, repositoryId: '8' } }, { checkout: runner }, 'acme/shop:a/tazuna.yaml'],
  ['another owner', { origin: { ...HERE, repository: 'b/shop' }, sharesObjects: true }, {}, 'b/shop:a/tazuna.yaml'],
  ['a declared move', { origin: { ...HERE, repository: 'b/c' } }, { movedFrom: ['B/c:a/tazuna.yaml'] }, undefined],
  ['a moved file', { origin: SIBLING }, {}, undefined],
  ['a file that is gone, with other manifests', { origin: SIBLING }, unlisted, 'acme/shop:b/tazuna.yaml'],
  ['a sibling that lists it too', { origin: SIBLING }, sibling(['app']), 'acme/shop:b/tazuna.yaml'],
  ['a sibling that handed it over', { origin: SIBLING }, sibling([]), undefined],
  ['a sibling that dropped it', { origin: SIBLING }, { ...sibling([]), ...unlisted }, 'acme/shop:b/tazuna.yaml'],
  ['a sibling that now uses other state', { origin: SIBLING }, sibling(), 'acme/shop:b/tazuna.yaml'],
  ['no origin', {}, {}, undefined],
  ['no origin, and a sibling lists it', { hasCommit: true }, sibling(['app']), 'b/tazuna.yaml'],
  ['no origin, and we render its objects', { sharesObjects: true, hasCommit: false }, sibling(['app']), undefined],
  ['no origin, and foreign commits', { hasCommit: false }, {}, 'a file of another repository, by its commits'],
  ['no origin, and our commits', { hasCommit: true }, unlisted, undefined],
  ['no origin, and nothing in common', {}, unlisted, 'another file'],
  ['no origin, but claimed', {}, { ...unlisted, movedFrom: ['unknown'] }, undefined],
  ['no origin, and an emptied list', {}, { listed: new Set() }, undefined],
])('%s', (_, given, evidence, owner) => {
  const record = { name: 'app', ...given };
  const usual = { checkout: laptop, listed: new Set(['app']), movedFrom: [], otherFiles: new Map() };
  expect(otherOwnerOf(record, { ...usual, records: [record], ...evidence })?.file).toBe(owner);
});

it('keeps what CI recorded when a run knows less, and adds to it when a run knows more', () => {
  for (const checkout of [laptop, fork, noGit]) {
    expect(locationToRecord(runner.location, checkout)).toEqual(runner.location);
  }
  for (const origin of [undefined, HERE, noGit.location, { ...runner.location, repository: 'old/name' }]) {
    expect(locationToRecord(origin, runner)).toEqual(runner.location);
  }
});
