// Reads the output of `helmfile build`: what the helmfile says of each release, besides what it renders.
import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { dig, type Json, type JsonMap, mapsAt, stringAt } from '../../base/json.ts';
import { parseYamlDocuments } from '../../base/yaml/parse.ts';
import { releaseKey } from '../../objects/helmfile-release.ts';
import type { ReleaseName } from '../../objects/rendered.ts';

/** One file of the helmfile, after its templates ran. */
export interface HelmfileState {
  path: string;
  state: JsonMap;
}

export interface DeclaredRelease extends ReleaseName, HelmfileState {
  /** The entry of `releases`. */
  entry: JsonMap;
  needs: string[];
}

/** The settings that `helmfile sync` acts on, and we do not. */
const IGNORED_SETTINGS = ['force', 'recreatePods', 'cleanupOnFail', 'reuseValues', 'takeOwnership', 'historyMax'];

export function parseStates(stdout: string): HelmfileState[] {
  return stdout.split(/^(?=---\n# +Source: )/m).flatMap((text) => {
    const path = /^# +Source: (.*)$/m.exec(text)?.[1];
    const state = parseYamlDocuments(text, "helmfile's state").find(Boolean);
    return path && state ? [{ path, state: state as JsonMap }] : [];
  });
}

export function textsAt(value: Json, key: string): string[] {
  const list = dig(value, key);
  return Array.isArray(list) ? list.map(String) : [];
}

/** The release's own setting, or else that of `helmDefaults`. */
export function settingOf({ entry, state }: DeclaredRelease, name: string): Json | undefined {
  return entry[name] ?? dig(state, 'helmDefaults', name);
}

/** The helmfiles at a path: the file itself, or those in the folder. A remote path has none. */
function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  const names = readdirSync(path).filter((name) => /\.ya?ml(\.gotmpl)?$/.test(name));
  return names.sort().map((name) => join(path, name));
}

function nestedIn({ path, state }: HelmfileState): string[] {
  return mapsAt(state, 'helmfiles').flatMap((nested) => filesAt(resolve(dirname(path), String(nested.path))));
}

export function writtenNamespacesOf({ entry, state }: DeclaredRelease): string[] {
  return [entry, state].flatMap((map) => stringAt(map, 'namespace') ?? []);
}

function ownReleases(file: HelmfileState, forced: string | undefined): DeclaredRelease[] {
  const override = forced ?? stringAt(file.state, 'namespace');
  const nameOf = (name: string, namespace: string | undefined): ReleaseName => ({
    name,
    namespace: override || namespace || 'default',
  });
  return mapsAt(file.state, 'releases').map((entry) => ({
    ...file,
    ...nameOf(String(entry.name), stringAt(entry, 'namespace')),
    entry,
    // A need is written as [[kubeContext/]namespace/]name.
    needs: textsAt(entry, 'needs').map((need) => {
      const [name = '', namespace] = need.split('/').reverse();
      return releaseKey(nameOf(name, namespace));
    }),
  }));
}

/** helmfile syncs a file's nested files one after another, and then its own releases. That order is added to `needs`. */
export function declaredReleases(files: HelmfileState[], forcedNamespace?: string): DeclaredRelease[] {
  const releases = files.flatMap((file) => ownReleases(file, forcedNamespace));
  const under = (path: string): DeclaredRelease[] =>
    files.filter((file) => file.path === path).flatMap((file) => groupsOf(file).flat());
  const groupsOf = (file: HelmfileState): DeclaredRelease[][] => [
    ...nestedIn(file).map(under),
    releases.filter(({ state }) => state === file.state),
  ];
  for (const groups of files.map(groupsOf)) {
    for (const [index, group] of groups.entries()) {
      const earlier = groups.slice(0, index).flat().map(releaseKey);
      for (const release of group) release.needs = [...new Set([...release.needs, ...earlier])].sort();
    }
  }
  return releases;
}

/** helmfile says nothing when it skips a file that lacks the environment. `root` is the helmfile or `helmfile.d`. */
export function passedOverWarnings(root: string, files: HelmfileState[], environment: string): string[] {
  const read = new Set(files.map(({ path }) => path));
  const listed = [...filesAt(root).filter((path) => path !== root), ...files.flatMap(nestedIn)];
  return [...new Set(listed)]
    .filter((path) => !read.has(path))
    .map(
      (path) =>
        `helmfile passes over ${relative(dirname(root), path)}, which has no release in the environment ${environment}. If it should have, declare that environment in it.`,
    );
}

export function ignoredSettingWarnings(releases: DeclaredRelease[]): string[] {
  return IGNORED_SETTINGS.flatMap((setting) => {
    const names = releases.filter((release) => settingOf(release, setting)).map(releaseKey);
    return names.length > 0 ? `The helmfile's ${setting} is ignored, for ${names.sort().join(', ')}.` : [];
  });
}
