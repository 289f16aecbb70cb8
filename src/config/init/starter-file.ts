import { groupBy } from '../../base/group-by.ts';
import { VERSION } from '../../base/version.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { escapePattern } from './find-sources.ts';
import type { Layout, StarterManifest } from './layout.ts';
import type { ProjectIdentity } from './project-identity.ts';

const SCHEMA_URL = 'https://raw.githubusercontent.com/org/tazuna-action/v1/schema/tazuna.schema.json';
/** A placeholder for the environment while a path is quoted as YAML. No real path has a double slash. */
const ENVIRONMENT_MARK = 'a//a';
const ENVIRONMENT_SUFFIX = '{{ with .Environment }}-{{ . }}{{ end }}';

/** The text as a YAML scalar, with `{{` escaped so that the template leaves it alone. */
function scalar(text: string): string {
  const yaml = toYaml(text).trimEnd();
  return (yaml.includes('\n') ? JSON.stringify(text) : yaml).replace(/\{\{+/g, '{{ "$&" }}');
}

function templatedPath(path: string): string {
  return scalar(path).replace(ENVIRONMENT_MARK, '{{ .Environment }}');
}

function onlyIn(environments: string[], all: string[], lines: string[]): string[] {
  if (environments.length === 0 || environments.length === all.length) return lines;
  // The actions go in YAML comments. They still run there, and editors see valid YAML.
  return [`# {{ if eq .Environment ${environments.map((each) => `"${each}"`).join(' ')} }}`, ...lines, '# {{ end }}'];
}

function helmLines({ values }: StarterManifest, all: string[]): string[] {
  const paths = groupBy(values, ({ before, after }) => before + ENVIRONMENT_MARK + after);
  const files = [...paths].flatMap(([path, alike]) => {
    const environments = alike.map(({ word }) => word);
    return onlyIn(environments, all, [`- ${templatedPath(path)}`]);
  });
  return [
    'helm:',
    ...indented(['namespace: default', ...(files.length > 0 ? ['valuesFiles:', ...indented(files)] : [])]),
  ];
}

function manifestLines(manifest: StarterManifest, all: string[]): string[] {
  const { name, type, segments, environments } = manifest;
  const path = segments[0] === '.' ? '.' : `./${segments.map((segment) => segment ?? ENVIRONMENT_MARK).join('/')}`;
  const fields = [
    `type: ${type}`,
    `path: ${templatedPath(path)}`,
    ...(type === 'helm' ? helmLines(manifest, all) : []),
  ];
  return onlyIn(environments, all, [`- name: ${scalar(name)}`, ...indented(fields)]);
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
  const own = environments.filter((name) => words.includes(`-${name}-`) || words.includes(`-${name.slice(0, 4)}-`));
  return new Map(environments.map((name) => [name, own.length === 0 || own.includes(name) ? context : `TODO-${name}`]));
}

/** The text of a first tazuna.yaml, and what is left for its owner to do. */
export function starterFile(
  layout: Layout,
  { name, stateNamespace }: ProjectIdentity,
  context: string | undefined,
): { text: string; todo: string[] } {
  const { environments, manifests, unusedValues } = layout;
  const guards = [...environmentGuards(environments, context)];
  const unset = guards.filter(([, guard]) => guard !== context).map(([environment]) => environment);
  const environmentLines = [
    '# Choose one with -e. Its guard replaces the one above.',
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
      ...(entries.length > 0 ? ['manifests:', ...indented(entries)] : ['manifests: []', ...example]),
    ]),
  ];
  const charts = manifests.filter(({ type }) => type === 'helm').map((chart) => chart.name);
  const todo = [
    manifests.length === 0 && 'Found no kustomization, helmfile or chart. List what to deploy under spec.manifests.',
    context === undefined && 'There is no current kube context, so any cluster is allowed. Set context_matches.',
    unset.length > 0 && `Replace the TODO in context_matches for: ${unset.join(', ')}.`,
    charts.length > 0 &&
      `Set helm.namespace for: ${charts.join(', ')}. To take over an installed release, give its namespace and helm.releaseName.`,
    unusedValues.length > 0 && `Add these to helm.valuesFiles if they apply: ${unusedValues.join(', ')}.`,
  ];
  return { text: `${lines.join('\n')}\n`, todo: todo.filter((item) => item !== false) };
}
