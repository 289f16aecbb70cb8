// Takes generated charts through generated histories with Helm and with the engine, and compares each step.
import { expect, inject } from 'vitest';
import { test } from '../../support/e2e.ts';
import { Sandbox } from '../../support/sandbox.ts';
import { compare } from './compare.ts';
import { runEngine } from './engine-runner.ts';
import { runHelm } from './helm-runner.ts';
import { describeSteps, generateHistory } from './history.ts';
import { seedsToRun } from './seeds.ts';
import { Side } from './side.ts';

/** Each of these is compared with Helm, in a sandbox of its own. */
const RUNNERS = { engine: runEngine };

test.concurrent.for(seedsToRun(process.env))('seed %i ends as it does under Helm', async (seed, { onTestFinished }) => {
  const history = generateHistory(seed);
  const start = async (runner) => {
    const sandbox = await Sandbox.create(inject('testbed'));
    const side = new Side(sandbox, runner, history);
    onTestFinished(() => side.deleteCrds().finally(() => sandbox.dispose()));
    return side;
  };
  const helmSide = await start(runHelm);
  const others = await Promise.all(
    Object.entries(RUNNERS).map(async ([name, runner]) => ({ name, side: await start(runner) })),
  );

  for (const [index, step] of history.steps.entries()) {
    const steps = history.steps.slice(0, index + 1);
    const where = `Seed ${seed}, step ${index + 1} (${step.action}), Helm ${history.helm}`;
    const report = (problem, output) =>
      `${where}: ${problem}\n\nThe output:\n${output}\nThe history:\n${describeSteps(steps)}`;

    const helm = await helmSide.take(step);
    // Otherwise a chart that both sides refuse would pass.
    if (helm.succeeded === Boolean(step.fails))
      expect.fail(report('Helm did not end as the generator expects', helm.output));
    for (const { name, side } of others) {
      const here = await side.take(step);
      const differences = compare(helm, here, step, steps.slice(0, -1));
      if (differences.length > 0) expect.fail(report(`the ${name} differs.\n${differences.join('\n')}`, here.output));
    }
  }
});
