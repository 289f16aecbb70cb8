// The action plans a fleet in one step, beside one run of the action for each target.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { globSync } from 'tinyglobby';
import { parse } from 'yaml';
import type { Loose } from '../support/api.ts';
import type { Files } from '../support/github/repository.ts';
import { startAction } from '../support/github/runner.ts';
import { GitHub } from '../support/github/server.ts';
import type { Running } from '../support/program.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { run } from '../support/tools.ts';
import { printTable, seconds, untilQuiet } from './measure.ts';
import type { Bench } from './runs.ts';
import { TYPICAL } from './workload.ts';

/** Writes a project in which each environment is a copy of the typical workload, and returns its files. */
function writeFleet(sandbox: Sandbox, names: string[], value: string): Files {
  const read = (path: string) => readFileSync(sandbox.path(path), 'utf8');
  for (const name of names) TYPICAL.write(sandbox, name, value);
  const { spec } = parse(read(`${names[0]}/tazuna.yaml`).replaceAll(names[0], 'ENVIRONMENT'));
  const manifests = spec.manifests.map((manifest: Loose) => ({ ...manifest, path: `ENVIRONMENT/${manifest.path}` }));
  const environments = Object.fromEntries(names.map((name) => [name, { context: 'testbed' }]));
  const project = { metadata: { name: sandbox.id }, spec: { ...spec, manifests, environments } };
  sandbox.write({ 'tazuna.yaml': JSON.stringify(project, null, 2).replaceAll('ENVIRONMENT', '{{ .Environment }}') });
  const paths = globSync(['tazuna.yaml', '*/*/**'], { cwd: sandbox.dir });
  return Object.fromEntries(paths.map((path) => [path, read(path)]));
}

async function treeMiB(root: number | undefined): Promise<number> {
  const lines = (await run('ps', ['-A', '-o', 'pid=,ppid=,rss='])).trim().split('\n');
  const processes = lines.map((line) => line.trim().split(/\s+/).map(Number));
  const kibOf = ([pid, , rss]: number[]): number =>
    processes.filter(([, parent]) => parent === pid).reduce((sum, child) => sum + kibOf(child), rss);
  return kibOf(processes.find(([pid]) => pid === root) ?? [-1, -1, 0]) / 1024;
}

async function peakMiBOf({ child }: Running): Promise<number> {
  let peak = 0;
  while (child.exitCode === null && child.signalCode === null) {
    peak = Math.max(peak, await treeMiB(child.pid));
    await sleep(250);
  }
  return peak;
}

export async function measureFleet({ sandbox, kubeconfig, targets }: Bench): Promise<void> {
  const names = Array.from({ length: targets }, (_, index) => sandbox.unique(`e${index}`));
  const github = await GitHub.start(writeFleet(sandbox, names, 'old'));
  try {
    const { repository } = github;
    const apply = ['apply', '--sync', '--prune', '--commit', repository.tip().sha];
    await pLimit(4).map(names, (name) => sandbox.succeed([...apply, '-e', name]));
    const changes = writeFleet(sandbox, names, 'new');

    const plan = async (selection: Record<string, string>, count: number) => {
      // A pull request for each run, so that none reads the comments of the others.
      const event = repository.pullRequestEvent(repository.open(changes));
      const inputs = { kubeconfig: readFileSync(kubeconfig, 'utf8'), ...selection };
      await untilQuiet();
      const { main, done } = startAction(sandbox, github, event, { inputs });
      const started = performance.now();
      const [ended, peakMiB] = await Promise.all([main.done.then(() => performance.now()), peakMiBOf(main)]);
      const { code, log } = await done;
      const planned =
        log.split(`${TYPICAL.manifests} to update, ${TYPICAL.objects - TYPICAL.manifests} unchanged`).length - 1;
      if (code !== 0 || planned < count) throw new Error(`${planned} of ${count} were planned:\n${log.slice(-3000)}`);
      return { time: (ended - started) / 1000, peakMiB };
    };
    const fleet = await plan({ environments: '*' }, targets);
    const singles = await pLimit(1).map(names, (environment) => plan({ environment }, 1));

    const inTurn = singles.reduce((sum, { time }) => sum + time, 0);
    const singlePeak = Math.max(...singles.map(({ peakMiB }) => peakMiB));
    printTable(
      [`Planning ${targets} targets`, 'Time', 'Ratio', 'Peak memory'],
      [
        ['One step', seconds(fleet.time), (fleet.time / inTurn).toFixed(2), `${fleet.peakMiB.toFixed(0)} MiB`],
        ['A run for each, in turn', seconds(inTurn), '1.00', `${singlePeak.toFixed(0)} MiB`],
      ],
    );
  } finally {
    await github.stop();
  }
}
