// `npm run bench` prints the tables of docs/performance.md, which also lists the arguments.
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { startLink } from '../support/link.ts';
import { Sandbox } from '../support/sandbox.ts';
import { startTestbed } from '../support/testbed.ts';
import { measureFleet } from './fleet.ts';
import { compareWithKubectl } from './peers.ts';
import type { Bench } from './runs.ts';
import { measureScale } from './scale.ts';
import type { ScenarioName } from './scenarios.ts';
import { independent, TYPICAL } from './workload.ts';

const TABLES: Record<string, { run(bench: Bench): Promise<void>; rounds: number }> = {
  typical: { run: (bench) => compareWithKubectl(bench, TYPICAL), rounds: 3 },
  large: { run: (bench) => compareWithKubectl(bench, independent(20)), rounds: 1 },
  scale: { run: measureScale, rounds: 1 },
  fleet: { run: measureFleet, rounds: 1 },
};
const ROWS: ScenarioName[] = ['plan', 'sync', 'first', 'changed', 'unchanged'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string' },
    delay: { type: 'string', default: '60' },
    targets: { type: 'string', default: '20' },
    action: { type: 'string' },
    trace: { type: 'boolean', default: false },
  },
});

function wholeNumber(flag: string, text: string, least: number): number {
  if (!/^\d+$/.test(text) || Number(text) < least) throw new Error(`--${flag} needs a whole number from ${least}.`);
  return Number(text);
}

/** Those of `names` that the arguments name, or else all. */
function chosen<Name extends string>(names: Name[]): Name[] {
  const named = names.filter((name) => positionals.includes(name));
  return named.length > 0 ? named : names;
}

const known = [...Object.keys(TABLES), ...ROWS];
const unknown = positionals.find((name) => !known.includes(name));
if (unknown) throw new Error(`"${unknown}" is no table or scenario. Choose from: ${known.join(', ')}.`);
const delayMs = wholeNumber('delay', values.delay, 0);
const targets = wholeNumber('targets', values.targets, 2);
const rounds = values.rounds === undefined ? undefined : wholeNumber('rounds', values.rounds, 1);

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${delayMs} ms round trip`,
);
for (const name of chosen(Object.keys(TABLES))) {
  // Each table has a new cluster, so that it does not pay for the objects of another.
  const { testbed, stop } = await startTestbed();
  const sandbox = await Sandbox.create({ ...testbed, actionFolder: values.action ?? testbed.actionFolder });
  const link = await startLink(Number(new URL(testbed.url).port), delayMs);
  try {
    const kubeconfig = sandbox.writeKubeconfig({ server: link.url });
    const settings = { scenarios: chosen(ROWS), rounds: rounds ?? TABLES[name].rounds, trace: values.trace };
    await TABLES[name].run({ sandbox, kubeconfig, targets, ...settings });
  } finally {
    await Promise.all([link.close(), sandbox.dispose()]);
    await stop();
  }
}
