import { join, resolve } from 'node:path';
import { MANIFEST_TYPES, type ManifestType } from '../../contract/manifest-type.ts';
import type { HelmfileOptions, HelmfileVar, HelmOptions, KustomizeOptions, OrasOptions, Source } from '../manifest.ts';
import type { Findings } from '../reader/findings.ts';
import type { ManifestInput } from '../schema/manifest.ts';
import type { HelmfileInput, OrasInput, VarInput } from '../schema/sources.ts';
import type { NamedEntry } from './names.ts';
import { checkedPath, checkSourceFolder, checkYamlFolder, type PathKind, type ResolveContext } from './paths.ts';

const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function resolveVar(name: string, input: VarInput, findings: Findings): HelmfileVar | undefined {
  const { from, env, op, tfstate } = input;
  const statics = [input.static, input.staticSlice, input.staticMap].filter((value) => value !== undefined);
  const [value] = statics;
  if (from === 'env' && env) return { from, env };
  if (from === 'op' && op) return { from, ...op };
  if (from === 'tfstate' && tfstate) return { from, ...tfstate };
  if (from === 'static' && value !== undefined && statics.length === 1) return { from, value };
  const needed = from === 'static' ? 'exactly one of "static", "staticSlice" and "staticMap"' : `"${from}"`;
  findings.error([input, from], `var "${name}" has "from: ${from}" and needs ${needed}`, `Give it ${needed}.`);
  return undefined;
}

function helmfileOptions(input: HelmfileInput | undefined, findings: Findings): HelmfileOptions {
  const vars = Object.entries(input?.vars ?? {}).flatMap(([name, written]) => {
    const resolved = resolveVar(name, written, findings);
    return resolved ? [[name, resolved] as const] : [];
  });
  return {
    vars: Object.fromEntries(vars),
    includeCRDs: input?.includeCRDs ?? false,
    defaultNamespace: input?.defaultNamespace || undefined,
    extraValueFiles: input?.extraValueFiles ?? [],
    kubeVersion: input?.kubeVersion || undefined,
    hooks: input?.hooks ?? true,
    environment: input?.environment || undefined,
    selectors: input?.selectors,
    syncHooks: input?.syncHooks,
  };
}

function kustomizeOptions(input: ManifestInput['kustomize']): KustomizeOptions {
  return { ...input, defaultNamespace: input?.defaultNamespace || undefined };
}

function orasOptions({ reference, target, auth, delegate, ...flags }: OrasInput, findings: Findings): OrasOptions {
  const { username = '', password = '' } = auth ?? {};
  return {
    reference,
    target: target || undefined,
    plainHTTP: flags.plainHTTP ?? false,
    insecureSkipVerify: flags.insecureSkipVerify ?? false,
    auth: username || password ? { username, password } : undefined,
    delegate:
      delegate.type === 'helmfile'
        ? { type: 'helmfile', options: helmfileOptions(delegate.helmfile, findings) }
        : { type: 'kustomize', options: kustomizeOptions(delegate.kustomize) },
  };
}

function chartOf(entry: ManifestInput, context: ResolveContext): HelmOptions['chart'] {
  const { path, helm = {} } = entry;
  const { chart, repo, version } = helm;
  if (Boolean(path) === Boolean(chart)) {
    const remedy = 'Give "path" for a local chart, or "helm.chart" for a remote one.';
    context.findings.error([entry, 'helm'], 'a helm manifest needs exactly one chart', remedy);
  }
  if (chart) return { name: chart, repo: repo || undefined, version: version || undefined };
  for (const key of ['repo', 'version'] as const) {
    if (path && helm[key]) context.findings.warn([helm, key], `"${key}" is ignored for a local chart`, 'Remove it.');
  }
  const local = checkedPath(join(context.directory, path ?? ''), 'either', [entry, 'path'], context);
  checkSourceFolder('helm', local, entry, context);
  return { path: local };
}

function helmOptions({ entry, name }: NamedEntry, context: ResolveContext): HelmOptions {
  const { helm = {} } = entry;
  const releaseName = helm.releaseName || name;
  if (!RELEASE_NAME.test(releaseName)) {
    context.findings.error(
      helm.releaseName ? [helm, 'releaseName'] : [entry, 'name'],
      `Helm does not allow the release name "${releaseName}"`,
      'Set helm.releaseName to at most 53 of a-z, 0-9 and inner "-".',
    );
  }
  const files = (paths: string[] = []): string[] =>
    paths.map((path, index) => {
      const inChart = join(context.directory, entry.path ?? '', path);
      return checkedPath(resolve(context.directory, path), 'file', [paths, index], context, inChart);
    });
  return {
    chart: chartOf(entry, context),
    releaseName,
    namespace: helm.namespace ?? 'default',
    values: helm.values ?? {},
    valuesFiles: files(helm.valuesFiles),
    secretValuesFiles: files(helm.secretValuesFiles),
  };
}

function reportMissing({ entry, name }: NamedEntry, key: string, remedy: string, findings: Findings): undefined {
  findings.error([entry, key], `manifest "${name}" has no "${key}"`, remedy);
}

/** The absolute form of the entry's `path`. As in Go Tazuna, even "/a" starts from the root file's directory. */
function sourcePath(named: NamedEntry, expected: PathKind, context: ResolveContext): string {
  const { entry } = named;
  if (entry.path) return checkedPath(join(context.directory, entry.path), expected, [entry, 'path'], context);
  reportMissing(named, 'path', "Add it, relative to the root file's directory.", context.findings);
  return context.directory;
}

type SourceOf<T> = Extract<Source, { type: T }>;
type Resolver<T> = (named: NamedEntry, context: ResolveContext) => SourceOf<T> | undefined;

const RESOLVERS: { [T in ManifestType]: Resolver<T> } = {
  kustomize(named, context): SourceOf<'kustomize'> {
    const path = sourcePath(named, 'directory', context);
    checkSourceFolder('kustomize', path, named.entry, context);
    return { type: 'kustomize', path, options: kustomizeOptions(named.entry.kustomize) };
  },
  helmfile(named, context): SourceOf<'helmfile'> {
    const path = sourcePath(named, 'either', context);
    checkSourceFolder('helmfile', path, named.entry, context);
    return { type: 'helmfile', path, options: helmfileOptions(named.entry.helmfile, context.findings) };
  },
  helm: (named, context) => ({ type: 'helm', options: helmOptions(named, context) }),
  oras(named, { findings }): SourceOf<'oras'> | undefined {
    if (!named.entry.oras) return reportMissing(named, 'oras', 'Add it, with "reference" and "delegate".', findings);
    return { type: 'oras', options: orasOptions(named.entry.oras, findings) };
  },
  genesissecret: (named, context) => ({ type: 'genesissecret', path: sourcePath(named, 'file', context) }),
  yaml(named, context): SourceOf<'yaml'> {
    const path = sourcePath(named, 'either', context);
    checkYamlFolder(path, named.entry, context);
    return { type: 'yaml', path, options: { defaultNamespace: named.entry.yaml?.defaultNamespace || undefined } };
  },
};

/** Reports an error and returns undefined if the entry does not say where its objects come from. */
export function resolveSource(named: NamedEntry, context: ResolveContext): Source | undefined {
  const { type } = named.entry;
  if (!type) return reportMissing(named, 'type', `Add one of: ${MANIFEST_TYPES.join(', ')}.`, context.findings);
  return RESOLVERS[type](named, context);
}
