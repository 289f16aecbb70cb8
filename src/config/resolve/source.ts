import { join, resolve } from 'node:path';
import { MANIFEST_TYPES } from '../../contract/manifest-type.ts';
import type { HelmfileOptions, HelmfileVar, HelmOptions, OrasOptions, Source } from '../manifest.ts';
import type { Findings } from '../reader/findings.ts';
import type { ManifestInput } from '../schema/manifest.ts';
import type { HelmfileInput, OrasInput, VarInput } from '../schema/sources.ts';
import { checkedPath, checkSourceFolder } from './paths.ts';
import type { Resolving } from './resolving.ts';

const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

function resolveVar(name: string, input: VarInput, findings: Findings): HelmfileVar | undefined {
  const { from, env, op } = input;
  const statics = [input.static, input.staticSlice, input.staticMap].filter((value) => value !== undefined);
  const [value] = statics;
  if (from === 'env' && env) return { from, env };
  if (from === 'op' && op) return { from, ...op };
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
  };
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
        : { type: 'kustomize', options: { defaultNamespace: delegate.kustomize?.defaultNamespace || undefined } },
  };
}

function chartOf(entry: ManifestInput, resolving: Resolving): HelmOptions['chart'] {
  const { path, helm = {} } = entry;
  const { chart, repo, version } = helm;
  if (Boolean(path) === Boolean(chart)) {
    const remedy = 'Give "path" for a local chart, or "helm.chart" for a remote one.';
    resolving.findings.error([entry, 'helm'], 'a helm manifest needs exactly one chart', remedy);
  }
  if (chart) return { name: chart, repo: repo || undefined, version: version || undefined };
  for (const key of ['repo', 'version'] as const) {
    if (path && helm[key]) resolving.findings.warn([helm, key], `"${key}" is ignored for a local chart`, 'Remove it.');
  }
  const local = checkedPath(join(resolving.directory, path ?? ''), 'either', [entry, 'path'], resolving);
  if (path) checkSourceFolder('helm', local, [entry, 'path'], resolving);
  return { path: local };
}

function helmOptions(entry: ManifestInput, name: string, resolving: Resolving): HelmOptions {
  const { helm = {} } = entry;
  const releaseName = helm.releaseName || name;
  if (!RELEASE_NAME.test(releaseName)) {
    resolving.findings.error(
      helm.releaseName ? [helm, 'releaseName'] : [entry, 'name'],
      `Helm does not allow the release name "${releaseName}"`,
      'Set helm.releaseName to at most 53 of a-z, 0-9 and inner "-".',
    );
  }
  const files = (paths: string[] = []): string[] =>
    paths.map((path, index) => {
      const inChart = join(resolving.directory, entry.path ?? '', path);
      return checkedPath(resolve(resolving.directory, path), 'file', [paths, index], resolving, inChart);
    });
  return {
    chart: chartOf(entry, resolving),
    releaseName,
    namespace: helm.namespace ?? 'default',
    values: helm.values ?? {},
    valuesFiles: files(helm.valuesFiles),
    secretValuesFiles: files(helm.secretValuesFiles),
  };
}

/** Undefined, with an error in the findings, when the entry does not say where its objects come from. */
export function resolveSource(entry: ManifestInput, name: string, resolving: Resolving): Source | undefined {
  const { findings, directory } = resolving;
  const missing = (key: string, remedy: string): undefined => {
    findings.error([entry, key], `manifest "${name}" has no "${key}"`, remedy);
    return undefined;
  };
  const { type } = entry;
  if (!type) return missing('type', `Add one of: ${MANIFEST_TYPES.join(', ')}.`);
  if (type === 'helm') return { type, options: helmOptions(entry, name, resolving) };
  if (type === 'oras') {
    if (!entry.oras) return missing('oras', 'Add it, with "reference" and "delegate".');
    return { type, options: orasOptions(entry.oras, findings) };
  }
  if (!entry.path) missing('path', "Add it, relative to the root file's directory.");
  // As upstream does, a path that starts with "/" is joined too.
  const path = join(directory, entry.path ?? '');
  const expected = ({ kustomize: 'directory', helmfile: 'either', genesissecret: 'file' } as const)[type];
  if (entry.path) checkedPath(path, expected, [entry, 'path'], resolving);
  if (type === 'genesissecret') return { type, path };
  if (entry.path) checkSourceFolder(type, path, [entry, 'path'], resolving);
  if (type === 'helmfile') return { type, path, options: helmfileOptions(entry.helmfile, findings) };
  return { type, path, options: { defaultNamespace: entry.kustomize?.defaultNamespace || undefined } };
}
