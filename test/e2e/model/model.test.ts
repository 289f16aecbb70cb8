// Takes the built action through seeded histories of a team's work, and checks the invariants after every step.
import { vi } from 'vitest';
import { test } from '../../support/e2e.ts';
import { GitHub } from '../../support/github/server.ts';
import { seedsToRun } from '../differential/seeds.ts';
import { deleteWorkloads } from './cluster.ts';
import { filesOf } from './fleet.ts';
import { Generator } from './generator.ts';
import { World } from './world.ts';

// One target with a chart, images, faults and rollbacks; and a fleet of three with soaks and a preview.
const QUICK_SEEDS = [27, 180];

// A history spends most of its time waiting for rollouts and deletions.
vi.setConfig({ maxConcurrency: 8 });

test.concurrent.for(seedsToRun(process.env, QUICK_SEEDS))(
  'history %i keeps the invariants',
  async (seed, { sandbox, signal }) => {
    const generator = new Generator(seed);
    const github = await GitHub.start(filesOf(generator.project, sandbox));
    const world = new World(sandbox, github, signal, generator.project, generator.inFleet);
    const history = () => `The history of seed ${seed}:\n${world.history.join('\n')}`;
    try {
      await Promise.all(world.targets.map((target) => target.prepare()));
      for (const step of generator.steps((target) => world.situation(target))) await world.take(step);
      if (process.env.TAZUNA_SHOW_HISTORY) console.log(history());
    } catch (error) {
      if (error instanceof Error)
        error.message += `\n\n${history()}\n\nTo repeat it: TAZUNA_SEEDS=${seed} npx vitest run model.test`;
      throw error;
    } finally {
      await Promise.all([
        github.stop(),
        ...world.namespaces.map((namespace) => deleteWorkloads(sandbox.api, namespace)),
      ]);
    }
  },
);
