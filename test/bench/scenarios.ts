// What is measured: the life of one project, in order.
import type { Workload } from './workload.ts';

export interface Scenario {
  title: string;
  args: string[];
  /** The value in the source. The cluster has that of the last apply. */
  value: 'old' | 'new';
  /** What the run must print, to prove that it did the job. */
  printed(workload: Workload): RegExp;
}

const APPLY = ['apply', '--sync', '--prune'];
const updates = ({ manifests }: Workload) => new RegExp(`\\b${manifests} to update`);

export const SCENARIOS = {
  first: {
    title: 'First apply',
    args: APPLY,
    value: 'old',
    printed: ({ objects }) => new RegExp(`\\b${objects} to create`),
  },
  unchanged: { title: 'Unchanged apply', args: APPLY, value: 'old', printed: () => /No changes/ },
  plan: { title: '`plan`', args: ['plan'], value: 'new', printed: updates },
  sync: { title: '`plan --sync`', args: ['plan', '--sync', '--prune'], value: 'new', printed: updates },
  changed: { title: 'Changed apply', args: APPLY, value: 'new', printed: updates },
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;

export const SCENARIO_NAMES = Object.keys(SCENARIOS) as ScenarioName[];

/** The chosen scenarios in order, after the first apply that they all need. */
export function withFirstApply(chosen: ScenarioName[]): ScenarioName[] {
  return SCENARIO_NAMES.filter((name) => name === 'first' || chosen.includes(name));
}
