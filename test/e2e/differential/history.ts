// Generates what happens to a release: its steps, their charts, and the hook that fails.
import type { Loose } from '../../support/api.ts';
import { type Chart, chartTraits, generateChart } from './chart.ts';
import { failingHook } from './hooks.ts';
import { Random } from './random.ts';

export type Action = 'install' | 'upgrade' | 'rollback' | 'uninstall';

export interface Step {
  action: Action;
  /** The chart that the step deploys, returns to or removes. */
  chart: Chart;
  /** The revision that a rollback returns to. */
  revision?: number;
  /** Whether a hook fails before or after the ordinary objects. */
  fails?: 'pre' | 'post';
}

export interface History {
  /** Helm 4 applies on the server and Helm 3 on the client, and each refuses charts that the other installs. */
  helm: 3 | 4;
  steps: Step[];
}

const SEQUENCES: Action[][] = [
  ['install', 'upgrade', 'uninstall'],
  ['install', 'upgrade', 'upgrade', 'uninstall'],
  ['install', 'upgrade', 'rollback', 'uninstall'],
  ['install', 'upgrade', 'rollback', 'uninstall'],
  ['install', 'upgrade', 'rollback', 'upgrade'],
  ['install', 'upgrade', 'upgrade', 'rollback'],
  ['install', 'upgrade', 'uninstall', 'install'],
];

/** The indexes of the steps that may fail and still leave Helm able to take the steps after them. */
function mayFail(actions: Action[], helm: 3 | 4): number[] {
  return [...actions.keys()].filter((index) => {
    // Helm 3 patches from the last deployed revision, so what a failed one changed would stay.
    if (helm === 3) return index === actions.length - 1;
    // A rollback needs a revision that succeeded.
    if (index === 0) return !actions.includes('rollback');
    return actions[index] === 'upgrade' || index === actions.length - 1;
  });
}

export function generateHistory(seed: number): History {
  const random = new Random(`history ${seed}`);
  const helm = random.chance(0.2) ? 3 : 4;
  const actions = [...random.pick(SEQUENCES)];
  const failing = random.chance(0.3) ? random.pick(mayFail(actions, helm)) : undefined;
  if (failing === 0) actions[1] = 'install';
  const traits = chartTraits(random, helm, actions);
  // Helm renders a second install as revision 1, and records it as revision 2.
  if (failing === 0) traits.readsRelease = false;
  const steps: Step[] = [];

  const stepOf = (action: Action, index: number): Step => {
    if (action === 'uninstall') return { action, chart: (steps.at(-1) as Step).chart };
    if (action === 'rollback') {
      const target = random.pick(steps.slice(0, -1).filter(({ fails }) => !fails));
      return { action, chart: target.chart, revision: steps.indexOf(target) + 1 };
    }
    return { action, chart: generateChart(random, { ...traits, version: index + 1, action }) };
  };
  for (const [index, action] of actions.entries()) {
    const step = stepOf(action, index);
    if (index === failing) {
      step.fails = random.pick(['pre', 'post']);
      step.chart.templates.push(failingHook(random, `${step.fails}-${action === 'uninstall' ? 'delete' : action}`));
    }
    steps.push(step);
  }
  return { helm, steps };
}

function lineOf({ apiVersion, kind, metadata: { name, ...metadata }, ...body }: Loose): string {
  return `  ${kind}/${name} ${JSON.stringify({ ...metadata, ...body })}`;
}

/** The steps as text, with each chart where it is first deployed. */
export function describeSteps(steps: Step[]): string {
  const lines = steps.flatMap(({ action, chart, revision, fails }, index) => [
    `${index + 1}. ${action}${revision ? ` to revision ${revision}` : ''}${fails ? `, whose ${fails}- hook fails` : ''}`,
    ...(action === 'install' || action === 'upgrade'
      ? [...chart.crds.map((crd) => `  crds/${lineOf(crd).trim()}`), ...chart.templates.map(lineOf)]
      : []),
  ]);
  return lines.join('\n');
}
