import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { app, planComment, Scenario, settings } from '../e2e/action/scenario.ts';
import { Sandbox } from '../support/sandbox.ts';
import { startTestbed } from '../support/testbed.ts';
import { confinedIdentitiesAreRefused, deployerDeploys, plannerOnlyPlans, previewerIsConfined } from './identities.ts';
import { runMainJob } from './main-job.ts';

const NEWEST = 34;

/** Starts a control plane for the enclosing `describe`, and returns a source of scenarios on it. */
function onKubernetes(minor: number): () => Promise<Scenario> {
  let started: Awaited<ReturnType<typeof startTestbed>>;
  beforeAll(async () => {
    started = await startTestbed(minor === NEWEST ? {} : { minor });
  });
  afterAll(() => started?.stop());
  return async () => {
    const sandbox = await Sandbox.create(started.testbed);
    const scenario = await Scenario.start(sandbox);
    onTestFinished(async () => {
      await Promise.all([scenario.github.stop(), sandbox.dispose()]);
    });
    return scenario;
  };
}

describe.for([17, 21])('Kubernetes 1.%i', (minor) => {
  const start = onKubernetes(minor);

  test('gets a warning, and still deploys', async () => {
    const scenario = await start();
    await scenario.deployed();

    const pull = await scenario.propose(app(settings('two')));
    expect(planComment(pull).body).toMatch(new RegExp(`runs Kubernetes v1.${minor}.*Upgrade the cluster`));
    await scenario.passes(scenario.repository.merge(pull));
    expect(await scenario.data('settings')).toEqual({ mode: 'two' });
  });
});

describe.for([22, 29, 30, NEWEST])('Kubernetes 1.%i', (minor) => {
  const start = onKubernetes(minor);

  test('the main job', async () => runMainJob(await start(), minor));
  test('rbac --deployer', async () => deployerDeploys((await start()).sandbox));

  if (minor < 30) {
    test('rbac and rbac --preview refuse', async () => confinedIdentitiesAreRefused((await start()).sandbox));
  } else {
    test('rbac', async () => plannerOnlyPlans((await start()).sandbox));
    test('rbac --preview', async () => previewerIsConfined((await start()).sandbox));
  }
});
