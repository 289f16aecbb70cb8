import { groupBy } from '../../base/group-by.ts';
import { oneLine } from '../../base/printable.ts';
import { VERSION } from '../../base/version.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { reserveName } from '../resolve/names.ts';
import type { LeftOut } from './choose-sources.ts';
import { spellingsOf } from './environments.ts';
import { escapePattern } from './find-sources.ts';
import { valuesPath } from './found-source.ts';
import { type EnvironmentPath, type Layout, nameOf, plainManifest, type StarterManifest } from './layout.ts';
import type { ProjectIdentity } from './project-identity.ts';

const SCHEMA_URL = 'https://raw.githubusercontent.com/org/tazuna-action/v1/schema/tazuna.schema.json';
/** A placeholder for the environment while a path is quoted as YAML. No real path has a double slash. */
const ENVIRONMENT_MARK = 'a//a';
const ENVIRONMENT_SUFFIX = '{{ with .Environment }}-{{ . }}{{ end }}';

/** Escapes `{{`, so that the template leaves it alone. */
function escapeTemplate(text: string): string {
  return text.replace(/\{\{+/g, '{{ "$&" }}');
}

/** The text as a YAML scalar that survives the template. */
function scalar(text: string): string {
  const yaml = toYaml(text).trimEnd();
  return escapeTemplate(yaml.includes('\n') ? JSON.stringify(text) : yaml);
}

function templatedPath(path: string): string {
  return scalar(path).replace(ENVIRONMENT_MARK, '{{ .Environment }}');
}

function onlyIn(environments: string[], all: string[], lines: string[]): string[] {
  if (environments.length === 0 || environments.length === all.length) return lines;
  // The actions go in YAML comments. They still run there, and editors see valid YAML.
  return [`# {{ if eq .Environment ${environments.map((each) => `"${each}"`).join(' ')} }}`, ...lines, '# {{ end }}'];
}

/** Calls `linesFor` once for the paths that differ only in the environment's name, and once for each other path. */
function perEnvironment(paths: EnvironmentPath[], all: string[], linesFor: (path: string) => string[]): string[] {
  const templates = groupBy(paths, (path) =>
    valuesPath(path.word === path.environment ? { ...path, word: ENVIRONMENT_MARK } : path),
  );
  return [...templates].flatMap(([path, alike]) => {
    const environments = alike.map(({ environment }) => environment);
    return onlyIn(environments, all, linesFor(templatedPath(path)));
  });
}

function optionLines({ type, namespace, values }: StarterManifest, all: string[]): string[] {
  if (type !== 'helm') return namespace ? [`${type}:`, `  defaultNamespace: ${scalar(namespace)}`] : [];
  const files = perEnvironment(values, all, (path) => [`- ${path}`]);
  const valuesFiles = files.length > 0 ? ['valuesFiles:', ...indented(files)] : [];
  return ['helm:', ...indented([`namespace: ${scalar(namespace ?? 'default')}`, ...valuesFiles])];
}

function manifestLines(manifest: StarterManifest, all: string[]): string[] {
  const { name, type, path } = manifest;
  const gitops = manifest.gitopsAnnotations ? ['gitopsAnnotations: true'] : [];
  const entry = (written: string): string[] => [
    `- name: ${scalar(name)}`,
    ...indented([`type: ${type}`, `path: ${written}`, ...gitops, ...optionLines(manifest, all)]),
  ];
  return typeof path === 'string' ? entry(scalar(path)) : perEnvironment(path, all, entry);
}

/** Entries in comments. Only the start of a reason is written, because a renderer's error may quote a secret. */
function leftOutLines(leftOut: LeftOut[], { manifests, projectWord }: Layout): string[] {
  const taken = new Set(manifests.map(({ name }) => name));
  return [...groupBy(leftOut, ({ reason }) => reason.replace(/: .*/s, ''))].flatMap(([reason, alike]) => {
    const entries = alike.flatMap(({ source }) =>
      manifestLines(plainManifest(source, reserveName(nameOf(source, projectWord), taken)), []),
    );
    const lines = [`Left out (${escapeTemplate(oneLine(reason))}):`, ...entries];
    return lines.map((line) => line.replace(/^/gm, '# '));
  });
}

function guardLine(context: string | undefined): string {
  return context === undefined
    ? '# context_matches: [my-cluster]'
    : `context_matches:\n  - ${scalar(escapePattern(context))}`;
}

function indented(lines: string[]): string[] {
  return lines.map((line) => line.replace(/^/gm, '  '));
}

/**
 * The guard of each environment. If the context name mentions some environments, only they get it, and the rest get a
 * TODO. Otherwise all share it.
 */
function environmentGuards(environments: string[], context: string | undefined): Map<string, string | undefined> {
  const words = `-${(context ?? '').toLowerCase().replace(/[^a-z0-9]/g, '-')}-`;
  const mentioned = (spellings: (name: string) => string[]): string[] =>
    environments.filter((name) => spellings(name).some((spelling) => words.includes(`-${spelling}-`)));
  const exact = mentioned((name) => [name]);
  const own = exact.length > 0 ? exact : mentioned((name) => [...spellingsOf(name), name.slice(0, 4)]);
  return new Map(environments.map((name) => [name, own.length === 0 || own.includes(name) ? context : `TODO-${name}`]));
}

/** The text of a first tazuna.yaml, and what is left for its owner to do. */
export function starterFile(
  layout: Layout,
  { name, stateNamespace }: ProjectIdentity,
  context: string | undefined,
  leftOut: LeftOut[] = [],
): { text: string; todo: string[] } {
  const { environments, manifests, unusedValues } = layout;
  const guards = [...environmentGuards(environments, context)];
  const unset = guards.filter(([, guard]) => guard !== context).map(([environment]) => environment);
  const sharing = environments.filter((environment) => context !== undefined && !unset.includes(environment));
  const environmentLines = [
    '# Choose one with -e. Its guard replaces the one above.',
    ...(sharing.length > 1
      ? ['# TODO: several of these accept the same context. Give each its own, unless they share a cluster.']
      : []),
    'environments:',
    ...indented(guards.flatMap(([environment, guard]) => [`${scalar(environment)}:`, ...indented([guardLine(guard)])])),
  ];
  const entries = manifests.flatMap((manifest) => manifestLines(manifest, environments));
  const example = ['# - name: app', '#   type: kustomize', '#   path: ./app'];
  const lines = [
    `# yaml-language-server: $schema=${SCHEMA_URL}`,
    'apiVersion: tazuna.pepabo.com/v1',
    'kind: Tazuna',
    'metadata:',
    `  name: ${scalar(name)}`,
    'spec:',
    ...indented([
      `minimumSupportedTazunaVersion: "${VERSION}"`,
      "# Only a kube context whose whole name matches is used. Add the name that CI's kubeconfig has.",
      guardLine(context),
      ...(environments.length > 0 ? environmentLines : []),
      '# Projects and environments that share a cluster must not share their state. Keep this once you have deployed.',
      `stateNamespace: ${stateNamespace}${environments.length > 0 ? ENVIRONMENT_SUFFIX : ''}`,
      '# Applied in this order, unless one has dependsOn.',
      ...(entries.length > 0
        ? ['manifests:', ...indented([...entries, ...leftOutLines(leftOut, layout)])]
        : ['manifests: []', ...example]),
    ]),
  ];
  const charts = manifests.filter(({ type }) => type === 'helm').map((chart) => chart.name);
  const defaulted = manifests.filter(({ type, namespace }) => type !== 'helm' && namespace).map((each) => each.name);
  const todo = [
    manifests.length === 0 &&
      'Found no kustomization, helmfile, chart or plain manifest. List what to deploy under spec.manifests.',
    context === undefined && 'There is no current kube context, so any cluster is allowed. Set context_matches.',
    unset.length > 0 && `Replace the TODO in context_matches for: ${unset.join(', ')}.`,
    sharing.length > 1 &&
      `These environments all accept the context "${context}", so the guard cannot tell them apart: ${sharing.join(', ')}. Unless they share a cluster, give each its own context_matches.`,
    defaulted.length > 0 &&
      `Check defaultNamespace for: ${defaulted.join(', ')}. Objects that name no namespace go there.`,
    charts.length > 0 &&
      `Set helm.namespace for: ${charts.join(', ')}. To take over an installed release, give its namespace and helm.releaseName.`,
    unusedValues.length > 0 && `Add these to helm.valuesFiles if they apply: ${unusedValues.join(', ')}.`,
  ];
  return { text: `${lines.join('\n')}\n`, todo: todo.filter((item) => item !== false) };
}
