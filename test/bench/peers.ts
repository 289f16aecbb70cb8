// tazuna beside kubectl and helm. Each contestant has its own copy of the workload.
import type { Sandbox } from '../support/sandbox.ts';
import { toolPath } from '../support/tools.ts';
import { applyRaw } from './floor.ts';
import { medians, printTable, seconds, timeOf, untilQuiet } from './measure.ts';
import { writeChart, writeKustomizations } from './workload.ts';

const MANIFESTS = 20;
const BUILD_ALL = 'for folder; do kustomize build "$folder"; echo ---; done';
const APPLY_EACH = 'for folder; do kubectl apply --server-side -k "$folder"; done';
const DIFF_ALL = `${BUILD_ALL} | kubectl diff --server-side --concurrency 16 -f -`;

async function chartUpgrade(sandbox: Sandbox, rounds: number) {
  const ours = (round: number) => {
    const file = writeChart(sandbox, 'our-chart', String(round));
    return timeOf(() => sandbox.spawn(['apply', '--sync', ...file]), { printed: /ConfigMap our-chart\/app-0/ });
  };
  const peer = (round: number) => {
    writeChart(sandbox, 'peer-chart', String(round));
    const install = round < 0 ? ['install', '--create-namespace'] : ['upgrade'];
    return timeOf(() => sandbox.start('helm', [...install, 'chart', 'peer-chart/chart', '-n', 'peer-chart', '--wait']));
  };
  await ours(-1);
  await peer(-1);
  return medians(rounds, { ours, peer });
}

export async function compareWithPeers(sandbox: Sandbox, rounds: number): Promise<void> {
  const write = (name: string, value = 'old') => writeKustomizations(sandbox, name, MANIFESTS, value);
  const shell = (script: string, folders: string[]) => () => sandbox.start('bash', ['-ec', script, 'bash', ...folders]);
  const tazuna = (args: string[], printed: RegExp) => timeOf(() => sandbox.spawn(args), { printed });
  const floor = (name: string, value: string, query?: string) =>
    untilQuiet().then(() => applyRaw(sandbox, write(name, value).objects, query));

  const first = await medians(rounds, {
    ours: (round) => tazuna(['apply', ...write(`ours${round}`).file], /980 to create/),
    peer: (round) => timeOf(shell(APPLY_EACH, write(`peer${round}`).folders)),
    floor: (round) => floor(`floor${round}`, 'old'),
  });
  const unchanged = await medians(rounds, {
    ours: () => tazuna(['apply', '--sync', ...write('ours0').file], /No changes/),
    peer: () => timeOf(shell(APPLY_EACH, write('peer0').folders)),
  });
  const [ours, peer] = [write('ours0', 'new'), write('peer0', 'new')];
  const plan = await medians(rounds, {
    full: () => tazuna(['plan', ...ours.file], /20 to update/),
    sync: () => tazuna(['plan', '--sync', '--prune', '--output', 'json', ...ours.file], /"update": 20/),
    peer: () => timeOf(shell(DIFF_ALL, peer.folders), { code: 1, printed: /\+ +value: new/ }),
    floor: () => floor('floor0', 'new', '&dryRun=All'),
    render: () => timeOf(shell(BUILD_ALL, peer.folders)),
  });
  const chart = await chartUpgrade(sandbox, rounds);
  const start = await medians(rounds * 3, {
    check: () => tazuna(['check', ...ours.file], /^ok/),
    node: () => timeOf(() => sandbox.start(toolPath('node', 'node24'), ['-e', '0'])),
  });

  const row = (job: string, our: number, their: number, target: number) => [
    ...[job, seconds(our), seconds(their), (our / their).toFixed(2)],
    `${target}${our / their > target ? ', missed' : ''}`,
  ];
  printTable(
    ['Job', 'Ours', 'Peer', 'Ratio', 'Target'],
    [
      row('`plan`', plan.full, plan.peer, 0.5),
      row('`plan --sync`', plan.sync, plan.peer, 0.3),
      row('First `apply`', first.ours, first.peer, 0.7),
      row('`apply --sync`, nothing changed', unchanged.ours, unchanged.peer, 0.25),
      row('Chart upgrade', chart.ours, chart.peer, 0.7),
    ],
  );
  printTable(
    ['Floor', 'Time'],
    [
      ['Rendering serially', seconds(plan.render)],
      ['980 dry runs', seconds(plan.floor)],
      ['980 creates', seconds(first.floor)],
      ['Bare `node`', `${seconds(start.node)} (\`check\`: ${seconds(start.check)})`],
    ],
  );
}
