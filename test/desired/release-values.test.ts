import { expect, it, vi } from 'vitest';
import { renderAsStored } from '../../src/desired/release-values.ts';
import { sourceHashOf } from '../../src/desired/source/unstable.ts';
import { configMap } from '../support/objects.ts';

const render = (version, values) => [{ object: configMap('a', { version, values: JSON.stringify(values) }) }];

function sourceOf(version, traits = { seesUpgrade: true, seesRevision: true }) {
  const withValues = vi.fn(async (values) => ({ objects: render(version, values) }));
  const releaseValues = { isUpgrade: true, revision: 6 };
  return { releaseValues, rendered: { ...traits, withValues }, resolve: (objects) => objects };
}

it.each([
  ['names its values', { isUpgrade: true, revision: 5 }, true],
  ['is an upgrade that names none', { isUpgrade: true, revision: 1 }, false],
  ['is an install that names none', { isUpgrade: false, revision: 1 }, false],
])('recognises the source of a revision that %s', async (_, values, named) => {
  const stored = { sourceHash: sourceHashOf(render('1', values), {}), releaseValues: named ? values : undefined };

  expect((await renderAsStored(sourceOf('1'), stored)).releaseValues).toEqual(values);
  expect(await renderAsStored(sourceOf('2'), stored)).toBeUndefined();
});

it('does not render a chart again that reads no release value', async () => {
  const source = sourceOf('1', { seesUpgrade: false, seesRevision: false });

  await renderAsStored(source, { sourceHash: 'other' });

  expect(source.rendered.withValues).not.toHaveBeenCalled();
});
