import type { Loose } from '../../support/api.ts';
import type { Outcome } from '../../support/program.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { type Chart, SIDE } from './chart.ts';
import type { History, Step } from './history.ts';

/** The name of the release, and of the chart's folder. */
export const RELEASE = 'app';

/** Takes one step of a history with some tool, as the sandbox's user and in its namespace. */
export type Runner = (sandbox: Sandbox, step: Step, history: History) => Promise<Outcome>;

/** The objects with the sandbox's own API group. */
export function forSandbox(sandbox: Sandbox, objects: Loose[]): Loose[] {
  return JSON.parse(JSON.stringify(objects).replaceAll(SIDE, sandbox.namespace));
}

/** Writes the chart, and returns its entry for `tazuna.yaml`. */
export function writeChart(sandbox: Sandbox, { templates, crds }: Chart): Loose {
  if (crds.length > 0) sandbox.write({ [`${RELEASE}/crds/crds.yaml`]: forSandbox(sandbox, crds) });
  return sandbox.chart(RELEASE, forSandbox(sandbox, templates));
}
