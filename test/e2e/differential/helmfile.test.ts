// Takes generated helmfiles through their histories with `helmfile sync` and with the engine, and compares each step.
import { expect, inject } from 'vitest';
import { test } from '../../support/e2e.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { toolPath } from '../../support/tools.ts';
import { compare } from './compare.ts';
import { generateHelmfileHistory } from './helmfile-history.ts';
import { describeSteps } from './history.ts';
import { seedsToRun } from './seeds.ts';
import { Side } from './side.ts';

function writeHelmfile(sandbox, { releases }) {
  const entries = releases.map(({ name, templates }, index) => {
    sandbox.chart(name, templates ?? []);
    const needs = releases.slice(0, index).map((earlier) => earlier.name);
    return { name, namespace: sandbox.namespace, chart: `./${name}`, needs, installed: templates !== undefined };
  });
  sandbox.write({
    'helmfile.yaml': { helmDefaults: { disableOpenAPIValidation: true, createNamespace: false }, releases: entries },
  });
  sandbox.project({ manifests: [{ name: 'apps', type: 'helmfile', path: 'helmfile.yaml' }] });
}

function runHelmfile(sandbox, step) {
  writeHelmfile(sandbox, step);
  return sandbox.start(toolPath('helmfile'), [step.action === 'uninstall' ? 'destroy' : 'sync', '--skip-deps']).done;
}

function runEngine(sandbox, step) {
  writeHelmfile(sandbox, step);
  const args = step.action === 'uninstall' ? ['destroy', '--force'] : ['apply', '--sync', '--prune'];
  return sandbox.tazuna(args, { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
}

/** What `helm list` shows: the latest record of each release. */
async function listed({ api, namespace }) {
  const records = await api.list({ apiVersion: 'v1', kind: 'Secret', namespace }, { labelSelector: 'owner=helm' });
  return Object.fromEntries(
    records.map(({ metadata: { labels } }) => [labels.name, `${labels.version} ${labels.status}`]),
  );
}

/** The engine does not put Helm's ownership marks on a helmfile's objects. */
function withoutHelmMarks(observation) {
  for (const { labels, annotations } of Object.values(observation.objects)) {
    delete labels['app.kubernetes.io/managed-by'];
    for (const key of ['name', 'namespace']) delete annotations[`meta.helm.sh/release-${key}`];
  }
  return observation;
}

/** helmfile uninstalls before it deploys, and the engine afterwards. So the two orders are compared apart. */
function partsOf(observation, { action, releases }) {
  const removed = releases.filter(({ templates }) => !templates || action === 'uninstall');
  const removes = (event) => event === 'delete objects' || removed.some(({ name }) => event.includes(`/hook-${name}-`));
  const { order } = observation;
  return {
    deploy: { ...observation, order: order.filter((event) => !removes(event)) },
    uninstall: { ...observation, objects: {}, order: order.filter(removes) },
  };
}

// Seed 5 adds a release, removes one, and has a chart that reads `.Release`.
test.concurrent.for(seedsToRun(process.env, [5], 20))(
  'seed %i ends as it does under helmfile sync',
  { timeout: 300_000 },
  async (seed, { onTestFinished }) => {
    const steps = generateHelmfileHistory(seed);
    const [theirs, ours] = await Promise.all(
      [runHelmfile, runEngine].map(async (runner) => {
        const sandbox = await Sandbox.create(inject('testbed'));
        onTestFinished(() => sandbox.dispose());
        return { sandbox, side: new Side(sandbox, runner, { helm: 4, steps }) };
      }),
    );
    for (const [index, step] of steps.entries()) {
      const [helm, here] = await Promise.all([theirs.side.take(step), ours.side.take(step)]);
      const where = `Seed ${seed}, step ${index + 1}:\n${helm.output}\n${here.output}\n${describeSteps(steps.slice(0, index + 1))}`;
      expect(helm.succeeded, where).toBe(!step.fails);
      const [expected, actual] = [partsOf(withoutHelmMarks(helm), step), partsOf(here, step)];
      const differences = [
        ...compare(expected.deploy, actual.deploy, step, steps.slice(0, index)),
        ...compare(expected.uninstall, actual.uninstall, { ...step, action: 'uninstall' }, []),
      ];
      expect(differences, where).toEqual([]);
      expect(await listed(ours.sandbox), where).toEqual(await listed(theirs.sandbox));
    }
  },
);
