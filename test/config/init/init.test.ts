import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { checkContext } from '../../../src/config/context-guard.ts';
import { findSources } from '../../../src/config/init/find-sources.ts';
import { layOut } from '../../../src/config/init/layout.ts';
import { starterFile } from '../../../src/config/init/starter-file.ts';
import { starterWorkflow } from '../../../src/config/init/starter-workflow.ts';
import { inspectProject } from '../../../src/config/load.ts';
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
async function initialise(files: Files, context: string | undefined, environment?: string) {
  const folder = folderWith(files);
  const file = join(folder, 'tazuna.yaml');
  const identity = { name: 'my-shop', stateNamespace: 'tazuna-my-shop' };
  const { text, todo } = starterFile(layOut(await findSources(folder), 'My Shop'), identity, context);
  writeFileSync(file, text);
  const strictest = { requireEnvironment: true, requirePaths: true, strictNames: true };
  const { project, problems } = await inspectProject({ file, environment, ...strictest });
  const sources = project?.manifests.map(({ name, source }) => {
    const path = 'path' in source ? source.path : source.type === 'helm' && Object.values(source.options.chart)[0];
    return `${name} ${source.type} ${relative(folder, String(path))}`;
  });
  return { project, problems, sources, todo };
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
    expect(todo).toEqual(['Replace the TODO in context_matches for: staging.']);
  });

  it('ask for an environment when none is chosen', async () => {
    const { problems } = await initialise(OVERLAYS, 'kind-kind');
    expect(problems).toMatchObject([{ severity: 'warning', remedy: expect.stringContaining('production, staging') }]);
  });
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
      expect.stringContaining('namespace for: a, b'),
      expect.stringMatching(/: \S+values-ha.yaml.$/),
    ]);
  });
});

it('offers nothing that the example workflow lacks', () => {
  const example = parse(readFileSync(join(REPO_ROOT, 'examples/workflows/single-cluster.yml'), 'utf8'));
  expect(example).toMatchObject(parse(starterWorkflow('tazuna.yaml', [])));
});
