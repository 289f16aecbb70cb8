// What `helmfile sync` would do with the rendered releases, other than apply their objects.
import type { HelmfileOptions } from '../../config/manifest.ts';
import { type HelmfileRelease, releaseKey } from '../../objects/helmfile-release.ts';
import type { Rendered } from '../../objects/rendered.ts';
import {
  type DeclaredRelease,
  declaredReleases,
  type HelmfileState,
  ignoredSettingWarnings,
  parseStates,
  passedOverWarnings,
  settingOf,
  writtenNamespacesOf,
} from './declared-releases.ts';
import type { HelmfileSession } from './helmfile-session.ts';
import type { TemplatedRelease } from './releases.ts';
import { skippedHookWarnings, syncHooksOf } from './sync-hooks.ts';

export function selectorFlags({ selectors = [] }: HelmfileOptions): string[] {
  return selectors.map((selector) => `--selector=${selector}`);
}

function releaseOf(
  { name, namespace, metadata, reads }: TemplatedRelease,
  declared?: DeclaredRelease,
): HelmfileRelease {
  const release = { name, namespace, metadata, reads, needs: declared?.needs ?? [] };
  if (!declared) return release;
  const [atomic, seconds] = [settingOf(declared, 'atomic') === true, Number(settingOf(declared, 'timeout'))];
  // As in Helm, atomic implies wait.
  const wait = atomic || settingOf(declared, 'wait') === true;
  return {
    ...release,
    ...(wait && { wait }),
    ...(atomic && { atomic }),
    ...(seconds > 0 && { timeoutMs: seconds * 1000 }),
  };
}

export async function readSyncSettings(
  session: HelmfileSession,
  options: HelmfileOptions,
  rendered: TemplatedRelease[],
): Promise<
  Pick<
    Rendered,
    'releases' | 'leftOut' | 'switchedOff' | 'syncHooks' | 'declaredNamespaces' | 'createNamespaces' | 'warnings'
  >
> {
  const { context } = session;
  const build = async (flags: string[]): Promise<HelmfileState[]> =>
    parseStates((await session.run([...flags, 'build'])).stdout);
  const files = await build([]);
  const all = declaredReleases(files, context.namespace);
  const flags = selectorFlags(options);
  const selected = new Set(
    (flags.length > 0 ? declaredReleases(await build(flags), context.namespace) : all).map(releaseKey),
  );
  const declared = new Map(
    all.filter(({ entry }) => entry.installed !== false).map((each) => [releaseKey(each), each]),
  );
  const deployed = rendered.flatMap((release) => declared.get(releaseKey(release)) ?? []);
  const switchedOff = all.filter((each) => each.entry.installed === false && selected.has(releaseKey(each)));
  const withoutCrds = options.includeCRDs ? [] : rendered.filter(({ hasCrds }) => hasCrds).map(releaseKey);
  const hooks = options.syncHooks ? await Promise.all(deployed.map((each) => syncHooksOf(each, context))) : [];
  const namespaces = deployed
    .filter((each) => settingOf(each, 'createNamespace') ?? true)
    .map((each) => each.namespace);
  const selectsNothing = flags.length > 0 && selected.size === 0;
  return {
    releases: rendered.map((release) => releaseOf(release, declared.get(releaseKey(release)))),
    leftOut: all.map(releaseKey).filter((key) => !selected.has(key)),
    switchedOff: switchedOff.map(({ name, namespace }) => ({ name, namespace })),
    syncHooks: hooks.flat(),
    ...(context.namespace && { declaredNamespaces: all.flatMap(writtenNamespacesOf) }),
    createNamespaces: [...new Set(namespaces)].filter((namespace) => namespace !== 'default'),
    warnings: [
      ...(selectsNothing ? [`No release matches helmfile.selectors: ${options.selectors?.join(' or ')}.`] : []),
      ...passedOverWarnings(session.file, files, context.environment || 'default'),
      ...[...deployed, ...switchedOff].flatMap((each) => skippedHookWarnings(each, options.syncHooks ?? false)).sort(),
      ...withoutCrds.map((key) => `The crds/ folder of release ${key} is not applied. Set helmfile.includeCRDs: true.`),
      ...ignoredSettingWarnings(deployed),
    ],
  };
}
