// Describes a case, and counts the faults that fired.
import type { Run } from './checks.ts';
import { type FiredFault, KINDS } from './faults.ts';

export interface Played {
  scenario: string;
  runs: Run[];
}

export function faultsIn(cases: Played[]): FiredFault[] {
  return cases.flatMap(({ runs }) => runs.flatMap(({ faults }) => faults));
}

/** With `logs`, also what each run logged. Its JSON is cut down to the error. */
export function describeRuns(runs: Run[], logs: boolean): string {
  const describe = ({ green, killed, smuggles, faults, output }: Run, index: number) => [
    `run ${index + 1}${smuggles ? ', with an unreviewed change' : ''}: ${green ? 'green' : killed ? 'killed' : 'failed'}`,
    ...faults.map(({ name, request }) => `  ${name} at ${request}`),
    ...(logs
      ? [
          output
            .replace(/^\{\n.*?^(?= {2}"error"|\})/ms, '{')
            .trim()
            .replace(/^/gm, '    | '),
        ]
      : []),
  ];
  return runs.flatMap(describe).join('\n');
}

export function countsOf(cases: Played[]): string {
  const rowOf = (name: string, some: Played[]) => {
    const faults = faultsIn(some);
    const byKind = KINDS.map((kind) => faults.filter((fault) => fault.kind === kind).length);
    return [name, some.length, some.flatMap(({ runs }) => runs).length, ...byKind, faults.length];
  };
  const names = [...new Set(cases.map(({ scenario }) => scenario))].sort();
  const rows = [
    ['scenario', 'cases', 'runs', ...KINDS, 'faults'],
    ...names.map((name) =>
      rowOf(
        name,
        cases.filter(({ scenario }) => scenario === name),
      ),
    ),
    rowOf('all', cases),
  ];
  const tally = (field: 'name' | 'subject') => {
    const values = faultsIn(cases).map((fault) => fault[field]);
    return [...new Set(values)].sort().map((value) => `${value}: ${values.filter((each) => each === value).length}`);
  };
  return [
    ...rows.map(([name, ...cells]) => `${name}`.padEnd(15) + cells.map((cell) => `${cell}`.padStart(12)).join('')),
    `By request: ${tally('subject').join(', ')}`,
    `By fault: ${tally('name').join(', ')}`,
  ].join('\n');
}
