import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { checkProject } from '../../../src/config/check.ts';
import { checkFleet } from '../../../src/config/check-fleet.ts';
import { checkContext } from '../../../src/config/context-guard.ts';
import { findSources } from '../../../src/config/init/find-sources.ts';
import { layOut } from '../../../src/config/init/layout.ts';
import { afterOf, contextOf } from '../../../src/config/init/stages.ts';
import { starterFile } from '../../../src/config/init/starter-file.ts';
import { starterWorkflow } from '../../../src/config/init/starter-workflow.ts';
import { inspectProject } from '../../../src/config/load.ts';
import type { Loose } from '../../support/api.ts';
import { REPO_ROOT } from '../../support/tools.ts';
import { type Files, folderWith } from '../folder.ts';

const CHART = 'name: c';
const OVERLAYS = {
  'apps/web/base/kustomization.yaml': 'resources: [a.yaml]',
  'apps/web/overlays/staging/kustomization.yaml': 'resources: [../../base/]',
  'apps/web/overlays/production/kustomization.yml': 'bases: [../../base]',
  'debug/staging/kustomization.yaml': '',
};

/** Writes a first tazuna.yaml beside the files, and loads it by the strictest rules. */
async function initialise(files: Files, context: string | undefined, environment?: string, siblings?: string[]) {
  const known = context === undefined ? undefined : { name: context, siblings };
  const folder = folderWith(files);
  const file = join(folder, 'tazuna.yaml');
  const identity = { name: 'my-shop', stateNamespace: 'tazuna-my-shop' };
  const { text, todo } = starterFile(layOut(await findSources(folder), 'My Shop'), identity, known);
  writeFileSync(file, text);
  const strictest = { requireEnvironment: true, requirePaths: true, strictNames: true };
  const { project, problems } = await inspectProject({ file, environment, ...strictest });
  const sources = project?.manifests.map(({ name, source }) => {
    const path = 'path' in source ? source.path : source.type === 'helm' && Object.values(source.options.chart)[0];
    return `${name} ${source.type} ${relative(folder, String(path))}`;
  });
  return { file, project, problems, sources, todo };
}

it('lists only what nothing else builds on', async () => {
  const { project, problems, sources } = await initialise(
    {
      'app/base/kustomization.yaml': 'helmCharts: [{ name: inflated }]',
      'app/base/charts/inflated/Chart.yaml': CHART,
      'app/overlays/prod/kustomization.yaml': 'resources: [../../base]',
      'app/components/debug/kustomization.yaml': 'kind: Component',
      'charts/api/Chart.yaml': 'dependencies: [{ repository: "file://../common" }]',
      'charts/api/charts/sub/Chart.yaml': CHART,
      'charts/common/Chart.yaml': CHART,
      'charts/lib/Chart.yaml': 'type: library',
      'charts/released/Chart.yaml': CHART,
      'infra/helmfile.yaml.gotmpl':
        'helmfiles:\n  - path: */helmfile.yaml\nreleases:\n  - chart: "../charts/released"\n{{ end }}',
      'infra/dns/helmfile.yaml': '',
      'node_modules/x/Chart.yaml': CHART,
      'odd #1: {{ x }}/API/kustomization.yaml': ': not yaml [',
    },
    'dev',
  );
  expect(problems).toEqual([]);
  expect(project?.name).toBe('my-shop');
  expect(sources).toEqual([
    'app kustomize app/overlays/prod',
    'api helm charts/api',
    'infra helmfile infra',
    'api-2 kustomize odd #1: {{ x }}/API',
  ]);
});

it('names a source at the top after the directory', async () => {
  expect((await initialise({ 'Chart.yaml': CHART }, 'dev')).sources).toEqual(['my-shop helm ']);
});

it('does not name a release after a folder that any chart could be in', async () => {
  const { sources } = await initialise({ 'deploy/helm/Chart.yaml': CHART, 'redis/chart/Chart.yaml': CHART }, 'dev');
  expect(sources).toEqual(['my-shop helm deploy/helm', 'redis helm redis/chart']);
});

it('writes a valid file where there is nothing, and says what is left to do', async () => {
  const { problems, sources, todo } = await initialise({}, undefined);
  expect([problems, sources]).toEqual([[], []]);
  expect(todo).toEqual([expect.stringContaining('Found no'), expect.stringContaining('context_matches')]);
});

it.each(['arn:aws:eks:eu-west-1:1:cluster/a.b', 'me@(x)+ #{{y}}', 'no'])(
  'allows exactly the context %s',
  async (context) => {
    const { project } = await initialise({}, context);
    const guard = project?.guard ?? expect.unreachable();
    await checkContext(guard, context);
    await expect(checkContext(guard, context.replace(/[.o+]/g, 'z'))).rejects.toThrow('not allowed');
  },
);

describe('overlays', () => {
  it('become environments, each with its own state and manifests', async () => {
    const staging = await initialise(OVERLAYS, 'kind-kind', 'staging');
    const production = await initialise(OVERLAYS, 'kind-kind', 'production');
    expect([...staging.problems, ...production.problems]).toEqual([]);
    expect(staging.sources).toEqual(['web kustomize apps/web/overlays/staging', 'debug kustomize debug/staging']);
    expect(production.sources).toEqual(['web kustomize apps/web/overlays/production']);
    expect(production.project).toMatchObject({
      stateNamespace: 'tazuna-my-shop-production',
      guard: { patterns: ['kind-kind'] },
    });
  });

  it("keep one environment's context from the others", async () => {
    const { project, todo } = await initialise(OVERLAYS, 'prod-tokyo', 'staging');
    expect(project?.guard.patterns).toEqual(['TODO-staging']);
    expect(todo).toEqual(['Replace the TODO in context and context_matches for: staging.']);
  });

  it('can deploy as a fleet, each to the context that names it', async () => {
    const contexts = ['gke_prod', 'kind-kind', 'me@stg #{{x}}'];
    const { file, todo } = await initialise(OVERLAYS, 'gke_prod', undefined, contexts);
    const { problems, fleet } = await checkFleet(file, ['*'], { tags: [], only: [] });
    expect(problems).toEqual([]);
    expect(fleet?.environments).toMatchObject([
      { name: 'production', context: 'gke_prod', waitsFor: ['staging'] },
      { name: 'staging', context: 'me@stg #{{x}}', waitsFor: [] },
    ]);
    expect(todo).toEqual([expect.stringContaining('me@stg #{{x}} for staging')]);
  });

  it('ask for an environment when none is chosen', async () => {
    const { problems } = await initialise(OVERLAYS, 'kind-kind');
    expect(problems).toMatchObject([{ severity: 'warning', remedy: expect.stringContaining('production, staging') }]);
  });
});

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }`;
const kustomizations = (...paths) => Object.fromEntries(paths.map((path) => [`${path}/kustomization.yaml`, '']));

describe('environments', () => {
  it.each([
    ['production', ['dev', 'staging', 'production'], ['staging']],
    ['eu-prod', ['qa', 'test', 'eu-prod', 'us-prod'], ['qa', 'test']],
    ['prod', ['pre-prod', 'staging', 'non-prod', 'prod'], ['pre-prod']],
    ['dev', ['local', 'dev', 'prod'], []],
    ['tokyo', ['staging', 'tokyo'], []],
  ])('put %s of %j after %j', (name, all, after) => {
    expect(afterOf(name, all)).toEqual(after);
  });

  it('get no context if several name them', () => {
    const known = { name: 'staging', siblings: ['staging', 'prod-eu', 'prod-us'] };
    expect(contextOf('prod', ['prod', 'staging'], known)).toBeUndefined();
  });

  it.each([
    [['production', 'staging'], '*'],
    [['local', 'production'], '*, !local'],
  ])('%j are one step for %s', (names, environments) => {
    for (const { steps } of Object.values<Loose>(parse(starterWorkflow('tazuna.yaml', names)).jobs))
      expect(steps.at(-1).with).toMatchObject({ environments });
  });

  it.each([
    ['kind-kind', ['prod-eu', 'staging'], 'prod-eu, staging'],
    ['prod', ['prod-eu', 'prod-us', 'staging'], 'prod-eu, prod-us'],
    ['gke_prod-eu', ['prod-eu', 'prod-us'], undefined],
    ['stg-tokyo', ['production', 'staging'], undefined],
  ])('never share the context %s in silence', async (context, names, shared) => {
    const { todo } = await initialise(kustomizations(...names.map((name) => `overlays/${name}`)), context);
    expect(todo.map((item) => /tell them apart: (.*?)\./.exec(item)?.[1]).find(Boolean)).toBe(shared);
  });

  it.each([
    [
      ['apps/production', 'apps/staging', 'infra/prod', 'infra/staging'],
      ['apps/production', 'infra/prod'],
    ],
    [
      ['envs/prod', 'envs/production', 'envs/common'],
      ['envs/common', 'envs/production'],
    ],
    [['app/test', 'app/production', 'tests/app', 'tools/test'], ['app/production']],
  ])('are found in %j', async (paths, expected) => {
    const { problems, sources } = await initialise(kustomizations(...paths), 'kind', 'production');
    expect(problems).toEqual([]);
    expect(sources.map((source) => source.split(' ')[2])).toEqual(expected);
  });

  it('are each checked when none is chosen', async () => {
    const { file } = await initialise(kustomizations('clusters/dev/apps', 'clusters/prod/apps'), 'kind');
    const check = () => checkProject(file, undefined, { tags: [], only: [] });
    expect(await check()).toMatchObject({
      ok: true,
      problems: [],
      manifests: [{ name: 'apps' }],
      tools: ['kustomize'],
    });
    rmSync(join(file, '../clusters/prod'), { recursive: true });
    expect(await check()).toMatchObject({ ok: false, problems: [{ message: expect.stringMatching(/\(in prod\)$/) }] });
  });

  it('of plain YAML are never read all at once', async () => {
    const { problems } = await initialise({ 'k8s/dev/a.yaml': map('a'), 'k8s/prod/a.yaml': map('b') }, 'kind');
    expect(problems).toMatchObject([{ severity: 'error', remedy: expect.stringContaining('-e: dev, prod') }]);
  });
});

it.each([
  [{ 'deploy/k8s/a.yaml': map('a'), 'deploy/k8s/values.yaml': 'a: b', 'compose.yml': 'services: {}' }, ['deploy/k8s']],
  [{ 'k8s/web/a.yaml': map('a'), 'k8s/db/b.json': map('b'), 'k8s/README.md': '' }, ['k8s']],
  [{ 'src/a/k8s/a.yaml': map('a'), 'src/b/k8s/b.yaml': map('b'), 'src/a/main.go': '' }, ['src/a/k8s', 'src/b/k8s']],
  [{ 'a.yaml': map('a'), 'more/b.yaml': map('b'), '.github/c.yaml': map('a') }, ['.']],
  [{ 'a.yaml': map('a'), 'main.go': '' }, ['a.yaml']],
  [{ 'k8s/v1/a.yaml': map('a'), 'k8s/v2/a.yaml': map('a') }, ['k8s/v1', 'k8s/v2']],
  [{ 'k8s/a.yaml': map('a'), 'k8s/examples/b.yaml': map('b') }, ['k8s/a.yaml']],
  [{ 'k8s/a.yaml': map('a'), 'k8s/skaffold.yaml': map('b').replace('v1', 'skaffold/v3') }, ['k8s/a.yaml']],
  [{ 'k8s/a.yaml': map('a'), 'k8s/b/kustomization.yaml': '', 'k8s/b/patch/b.yaml': map('b') }, ['k8s/b', 'k8s/a.yaml']],
])('finds plain YAML %#', async (files, paths) => {
  expect((await findSources(folderWith(files))).map(({ path }) => path)).toEqual(paths);
});

describe("a chart's values files", () => {
  const valuesFor = async (files: Files, environment?: string) => {
    const { project, problems, todo } = await initialise(files, 'kind-kind', environment);
    expect(problems).toEqual([]);
    const read = project?.manifests.map(({ source }) => (source.type === 'helm' ? source.options.valuesFiles : []));
    return { todo, files: read?.map((paths) => paths.map((path) => relative(project.directory, path))) };
  };

  it.each([
    'chart/values-*.yaml',
    'chart/values.*.yml',
    'chart/*-values.yaml',
    'chart/values/*.yaml',
    'envs/*/values.yaml',
    'values/values-*.yaml',
  ])('become environments when they are named %s', async (pattern) => {
    const [staging, production] = ['staging', 'prod-eu'].map((name) => pattern.replace('*', name));
    const { files } = await valuesFor({ 'chart/Chart.yaml': CHART, [staging]: '', [production]: '' }, 'prod-eu');
    expect(files).toEqual([[production]]);
  });

  it('are read only where they exist, by their own chart, and are otherwise named', async () => {
    const paths = ['a/Chart', 'a/values-dev', 'a/values-ha', 'b/Chart', 'b/values-prod', 'values-prod'];
    const { files, todo } = await valuesFor(Object.fromEntries(paths.map((path) => [`${path}.yaml`, CHART])), 'prod');
    expect(files).toEqual([[], ['b/values-prod.yaml']]);
    expect(todo).toEqual([
      expect.stringContaining('all use the context'),
      expect.stringContaining('namespace for: a, b'),
      expect.stringMatching(/: \S+values-ha.yaml.$/),
    ]);
  });
});

it('offers nothing that the example workflow lacks', () => {
  const example = parse(readFileSync(join(REPO_ROOT, 'examples/workflows/single-cluster.yml'), 'utf8'));
  expect(example).toMatchObject(parse(starterWorkflow('tazuna.yaml', [])));
});

it("sets gitopsAnnotations if one environment's source needs it", () => {
  const sources = [
    { type: 'kustomize' as const, path: 'web/overlays/production' },
    { type: 'kustomize' as const, path: 'web/overlays/staging', gitopsAnnotations: true },
    { type: 'kustomize' as const, path: 'db' },
  ];
  const { text } = starterFile(layOut(sources, 'shop'), { name: 'shop', stateNamespace: 'state' }, undefined);
  expect(text.match(/name: (web|db)|gitopsAnnotations: true/g)).toEqual([
    'name: web',
    'gitopsAnnotations: true',
    'name: db',
  ]);
});
