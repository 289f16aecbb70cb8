import { groupBy } from '../../base/group-by.ts';
import { oneLine } from '../../base/printable.ts';
import { VERSION } from '../../base/version.ts';
import { toYaml } from '../../base/yaml/print.ts';
import { reserveName } from '../resolve/names.ts';
import type { LeftOut } from './choose-sources.ts';
import { escapePattern } from './find-sources.ts';
import { valuesPath } from './found-source.ts';
import { type EnvironmentPath, type Layout, nameOf, plainManifest, type StarterManifest } from './layout.ts';
import type { ProjectIdentity } from './project-identity.ts';
import { afterOf, contextOf, type KnownContexts } from './stages.ts';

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

function stageLines(environment: string, all: string[], context = `TODO-${environment}`): string[] {
  const after = afterOf(environment, all);
  const fields = [
    `context: ${scalar(context)}`,
    guardLine(context),
    ...(after.length > 0 ? [`after: [${after.map(scalar).join(', ')}]`] : []),
  ];
  return [`${scalar(environment)}:`, ...indented(fields)];
}

/** The block `environments`, and what is left for its owner to do. */
function environmentBlock(
  environments: string[],
  known?: KnownContexts,
): { lines: string[]; todo: (string | false)[] } {
  if (environments.length === 0) return { lines: [], todo: [] };
  const contexts = new Map(environments.map((name) => [name, contextOf(name, environments, known)]));
  const unset = environments.filter((name) => contexts.get(name) === undefined);
  const placed = environments.filter((name) => !unset.includes(name));
  const guessed = placed.filter((name) => contexts.get(name) !== known?.name);
  const shared = [...groupBy(placed, (name) => contexts.get(name) ?? '')].filter(([, names]) => names.length > 1);
  const lines = [
    '# Choose one with -e. It uses its context, and its guard replaces the one above.',
    '# A merge deploys each once those in its `after` are healthy. To have one stay so first, give it `soak: 10m`.',
    ...(shared.length > 0
      ? ['# TODO: several of these have the same context. Give each its own, unless they share a cluster.']
      : []),
    'environments:',
    ...indented(environments.flatMap((name) => stageLines(name, environments, contexts.get(name)))),
  ];
  const todo = [
    unset.length > 0 && `Replace the TODO in context and context_matches for: ${unset.join(', ')}.`,
    guessed.length > 0 &&
      `Check the contexts that were chosen by their names: ${guessed.map((name) => `${contexts.get(name)} for ${name}`).join(', ')}.`,
    ...shared.map(
      ([context, names]) =>
        `These environments all use the context "${context}", so the guard cannot tell them apart: ${names.join(', ')}. Unless they share a cluster, give each its own context and context_matches.`,
    ),
  ];
  return { lines, todo };
}

/** The text of a first tazuna.yaml, and what is left for its owner to do. */
export function starterFile(
  layout: Layout,
  { name, stateNamespace }: ProjectIdentity,
  known: KnownContexts | undefined,
  leftOut: LeftOut[] = [],
): { text: string; todo: string[] } {
  const { environments, manifests, unusedValues } = layout;
  const context = known?.name;
  const block = environmentBlock(environments, known);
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
      ...block.lines,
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
    context === undefined &&
      environments.length === 0 &&
      'There is no current kube context, so any cluster is allowed. Set context_matches.',
    ...block.todo,
    defaulted.length > 0 &&
      `Check defaultNamespace for: ${defaulted.join(', ')}. Objects that name no namespace go there.`,
    charts.length > 0 &&
      `Set helm.namespace for: ${charts.join(', ')}. To take over an installed release, give its namespace and helm.releaseName.`,
    unusedValues.length > 0 && `Add these to helm.valuesFiles if they apply: ${unusedValues.join(', ')}.`,
  ];
  return { text: `${lines.join('\n')}\n`, todo: todo.filter((item) => item !== false) };
}
