// How time and memory grow with the workload, with strangers' objects, and with large ones.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { configMap, deployment, namespace } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { applyRaw } from './floor.ts';
import { medians, printTable, seconds, timeOf } from './measure.ts';
import { largeCrds, writeKustomizations, writeObjects } from './workload.ts';

const REPORT_MEMORY = `process.on('exit', () => require('node:fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

async function lifeCycle(sandbox: Sandbox, name: string, manifests: number, rounds: number) {
  const peaks = new Map<string, number>();
  const run = async (args: string[], value: string): Promise<number> => {
    const { file } = writeKustomizations(sandbox, name, manifests, value);
    const time = await timeOf(() =>
      sandbox.spawn([...args, ...file], { env: { NODE_OPTIONS: '--require ./peak.cjs' } }),
    );
    peaks.set(
      args.join(' '),
      Math.max(peaks.get(args.join(' ')) ?? 0, Number(readFileSync(sandbox.path('peak'), 'utf8')) / 1024),
    );
    return time;
  };
  const apply = await run(['apply'], 'old');
  const repeated = await medians(rounds, {
    'apply --sync': () => run(['apply', '--sync'], 'old'),
    plan: () => run(['plan'], 'new'),
    'plan --sync': () => run(['plan', '--sync'], 'new'),
  });
  return { times: { apply, ...repeated }, peaks };
}

async function amongStrangers(sandbox: Sandbox, rounds: number): Promise<string[][]> {
  const strangers = Array.from({ length: 5000 }, (_, index) => [
    configMap(`stranger-${index}`, { filler: 'x'.repeat(1000) }, { namespace: 'crowded' }),
    deployment(`stranger-${index}`, { replicas: 0, namespace: 'crowded' }),
  ]);
  await applyRaw(sandbox, [namespace('crowded'), namespace('empty'), ...strangers.flat()]);
  const run = (command: string, name: string, round: number) => {
    const file = writeObjects(sandbox, name, [
      ...[...'abcd'].map((key) => configMap(key, { key }, { namespace: name })),
      deployment('web', { image: `web:${round + 1}`, namespace: name }),
    ]);
    return timeOf(() => sandbox.spawn([command, ...file]), { printed: /Deployment[ /]\w+\/web/ });
  };
  for (const name of ['crowded', 'empty']) await run('apply', name, -1);
  const rows: string[][] = [];
  for (const command of ['plan', 'apply']) {
    const { crowded, empty } = await medians(rounds, {
      crowded: (round) => run(command, 'crowded', round),
      empty: (round) => run(command, 'empty', round),
    });
    rows.push([`\`${command}\` of 5 objects among 10,000 others`, `${seconds(crowded)} (alone: ${seconds(empty)})`]);
  }
  return rows;
}

async function withLargeCrds(sandbox: Sandbox): Promise<string[][]> {
  const crds = largeCrds('large.example.com', 12, () => randomBytes(340).toString('base64'));
  const file = writeObjects(sandbox, 'large', crds);
  const size = `${(JSON.stringify(crds).length / 1e6).toFixed(1)} MB of incompressible CRDs`;
  const run = async (...args: string[]) => seconds(await timeOf(() => sandbox.spawn([...args, ...file])));
  return [
    [`First \`apply\` of ${size}`, await run('apply')],
    ['Their `plan`', await run('plan')],
    ['Their `plan --sync`', await run('plan', '--sync')],
  ];
}

export async function measureScale(sandbox: Sandbox, rounds: number): Promise<void> {
  sandbox.write({ 'peak.cjs': REPORT_MEMORY });
  const single = await lifeCycle(sandbox, 'single', 20, rounds);
  const tenfold = await lifeCycle(sandbox, 'tenfold', 200, rounds);
  printTable(
    ['Job', '980 objects', '9,800 objects', 'Growth', 'Peak memory at 9,800'],
    Object.entries(single.times).map(([job, time]) => {
      const large = tenfold.times[job];
      return [
        `\`${job}\``,
        seconds(time),
        seconds(large),
        `${(large / time).toFixed(1)}×`,
        `${tenfold.peaks.get(job)?.toFixed(0)} MiB`,
      ];
    }),
  );
  printTable(['Job', 'Time'], [...(await amongStrangers(sandbox, rounds)), ...(await withLargeCrds(sandbox))]);
}
