// Under `--sync`, a release that did not change keeps the release values that it was deployed with.
import { omit } from 'es-toolkit';
import { inRelease, releaseKey } from '../objects/helmfile-release.ts';
import type { ReleaseValues, RenderedObject } from '../objects/rendered.ts';
import { rendersAlike, type ValuesByRelease } from './helmfile-values.ts';
import type { Deploy } from './manifest.ts';
import { releaseRecordOf, storedRelease } from './release-history.ts';
import { renderWith } from './release-values.ts';
import type { RenderedManifest } from './rendered-manifests.ts';
import { sourceHashOf } from './source/unstable.ts';

/** Renders again, with other values for some releases. Undefined if that fails. */
async function renderKeeping(source: RenderedManifest, kept: ValuesByRelease): Promise<RenderedManifest | undefined> {
  const { releaseValues, rendered } = source;
  const isAlike = rendered.releases?.every((release) => {
    const values = kept[releaseKey(release)];
    return !values || rendersAlike(release, values);
  });
  return isAlike ? source : renderWith(source, { ...releaseValues, releases: { ...releaseValues.releases, ...kept } });
}

/** The last deploy's values, where the chart sees that they differ from the next. Older state has no `isUpgrade`. */
function deployedValues({ rendered, history }: RenderedManifest, isUpgrade: boolean): [string, ReleaseValues][] {
  return (rendered.releases ?? []).flatMap((release): [string, ReleaseValues][] => {
    const key = releaseKey(release);
    const stored = storedRelease(history.previous, key);
    const values = { isUpgrade, revision: 1, ...stored?.release.reads };
    const isDeployed = stored && releaseRecordOf(history, key)?.status === 'deployed';
    return isDeployed && !rendersAlike(release, values) ? [[key, values]] : [];
  });
}

/**
 * Finds the releases that render as they are deployed when given the values of that deploy. Returns those values, and
 * the render that has them. `prepare` applies the image overrides.
 */
async function keepUnchangedReleases(
  source: RenderedManifest,
  prepare: (objects: RenderedObject[]) => RenderedObject[],
): Promise<{ kept: ValuesByRelease; render: RenderedManifest }> {
  const { previous } = source.history;
  const kept: ValuesByRelease = {};
  const hashOf = (objects: RenderedObject[] = []): string => sourceHashOf(objects, previous ?? {});
  const isAsDeployed = ({ objects }: RenderedManifest, key: string): boolean =>
    hashOf(prepare(inRelease(objects, key))) === hashOf(storedRelease(previous, key)?.objects);
  for (const isUpgrade of previous?.releases ? [true] : [true, false]) {
    const tried = deployedValues(source, isUpgrade).filter(([key]) => !kept[key]);
    const render = await renderKeeping(source, { ...kept, ...Object.fromEntries(tried) });
    const same = tried.filter(([key]) => render && isAsDeployed(render, key));
    Object.assign(kept, Object.fromEntries(same));
    if (render && previous?.releases && same.length === tried.length) return { kept, render };
  }
  const render = await renderKeeping(source, kept);
  return render ? { kept, render } : { kept: {}, render: source };
}

type Keeping = Pick<Deploy, 'content' | 'imagePaths' | 'kept' | 'forDeploy'>;

/** The parts of a helmfile's deploy that come from its render. `deployableOf` turns a render into content. */
export async function helmfileDeployOf(
  source: RenderedManifest,
  sync: boolean,
  withImages: (objects: RenderedObject[]) => RenderedObject[],
  deployableOf: (render: RenderedManifest) => Promise<Pick<Deploy, 'content' | 'imagePaths'>>,
): Promise<Keeping & Pick<Deploy, 'upgrades' | 'leftOut' | 'syncHooks'>> {
  const keeping = async (kept: ValuesByRelease, render: RenderedManifest): Promise<Keeping> => {
    const forDeploy = async (due: string[]): Promise<Keeping> => {
      const rest = omit(kept, due);
      const next = await renderKeeping(source, rest);
      return next ? keeping(rest, next) : keeping({}, source);
    };
    return { ...(await deployableOf(render)), kept: Object.keys(kept), forDeploy };
  };
  const { kept, render } = sync ? await keepUnchangedReleases(source, withImages) : { kept: {}, render: source };
  const upgrades = Object.entries(source.releaseValues.releases ?? {}).filter(([, { isUpgrade }]) => isUpgrade);
  const { leftOut, syncHooks } = source.rendered;
  return { ...(await keeping(kept, render)), upgrades: new Set(upgrades.map(([key]) => key)), leftOut, syncHooks };
}
