// One timed run of tazuna, or of kubectl for the same job, over the slow link.
import { mkdtempSync, readFileSync } from 'node:fs';
import type { Sandbox } from '../support/sandbox.ts';
import { timeOf } from './measure.ts';
import { SCENARIOS, type ScenarioName } from './scenarios.ts';
import type { Workload } from './workload.ts';

export interface Bench {
  sandbox: Sandbox;
  /** Leads through the slow link. */
  kubeconfig: string;
  scenarios: ScenarioName[];
  rounds: number;
  /** Whether to print the requests of each round trip. */
  trace: boolean;
  /** The size of the fleet. */
  targets: number;
}

export interface Measured {
  seconds: number;
  /** Of the engine, without its renderers. */
  cpuSeconds: number;
  peakMiB: number;
}

const REPORT_USAGE = `process.on('exit', () => require('node:fs').writeFileSync('usage.json', JSON.stringify(process.resourceUsage())));`;

export async function runTazuna(
  { sandbox, kubeconfig }: Bench,
  workload: Workload,
  project: string,
  scenario: ScenarioName,
): Promise<Measured> {
  const { args, value, printed } = SCENARIOS[scenario];
  const { file } = workload.write(sandbox, project, value);
  sandbox.write({ 'usage.cjs': REPORT_USAGE });
  // A runner starts with no cache.
  const env = {
    KUBECONFIG: kubeconfig,
    NODE_OPTIONS: '--require ./usage.cjs',
    TMPDIR: mkdtempSync(sandbox.path('tmp-')),
  };
  const seconds = await timeOf(() => sandbox.spawn([...args, ...file], { env }), printed(workload));
  const usage: NodeJS.ResourceUsage = JSON.parse(readFileSync(sandbox.path('usage.json'), 'utf8'));
  return { seconds, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, peakMiB: usage.maxRSS / 1024 };
}

const RENDER = `render() {
  for folder; do
    if [ -f "$folder/Chart.yaml" ]; then helm template chart "$folder"; else kustomize build "$folder"; fi
    echo ---
  done
}
export -f render`;
const APPLY = 'kubectl apply --server-side -f -';
/** kubectl applies one object at a time, so independent manifests each get their own kubectl. */
const APPLY_IN_ORDER = `render "$@" | ${APPLY}`;
const APPLY_AT_ONCE = `printf '%s\\n' "$@" | xargs -P 16 -I % bash -eo pipefail -c 'render % | ${APPLY}'`;
/** `--concurrency` works only across files, so each object gets its own. */
const DIFF = `objects=$(mktemp -d)
render "$@" | csplit --quiet --elide-empty-files --prefix "$objects/" --suffix-format %05d.yaml - '/^---$/' '{*}'
kubectl diff --server-side --force-conflicts --concurrency 16 -f "$objects" || [ $? = 1 ]`;

export function runKubectl(
  { sandbox, kubeconfig }: Bench,
  workload: Workload,
  project: string,
  scenario: ScenarioName,
): Promise<number> {
  const { args, value } = SCENARIOS[scenario];
  const { folders } = workload.write(sandbox, project, value);
  const [script, proof, times] =
    args[0] === 'plan'
      ? [DIFF, /\+ +value: new/, workload.manifests]
      : [workload.isChain ? APPLY_IN_ORDER : APPLY_AT_ONCE, /serverside-applied/, workload.objects];
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: mkdtempSync(sandbox.path('cache-')) };
  const command = ['-eo', 'pipefail', '-c', `${RENDER}\n${script}`, 'bash', ...folders];
  return timeOf(() => sandbox.start('bash', command, { env }), proof, times);
}
