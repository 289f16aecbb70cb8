// Runs the Tazuna step of a workflow file, with the inputs, permissions and secrets that the file gives it.
import { runInNewContext } from 'node:vm';
import { mapValues } from 'es-toolkit';
import { expect } from 'vitest';
import { parse } from 'yaml';
import type { Loose } from '../../support/api.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import type { StepOptions } from '../../support/github/runner.ts';

/** Secrets by name, under the GitHub environment that holds them, or under `dependabot`. */
export type Secrets = Record<string, Record<string, string>>;

export const DEPENDABOT = 'dependabot[bot]';

/** The expressions in these workflows are also valid JavaScript, once hyphenated names are quoted. */
function expand(text: unknown, contexts: object): string {
  return String(text).replace(/\$\{\{(.+?)\}\}/g, (_, expression) =>
    String(runInNewContext(expression.replace(/\.(\w+-[\w-]+)/g, '["$1"]'), { ...contexts }) ?? ''),
  );
}

const tazunaStep = (job: Loose): Loose => job.steps.find(({ uses }: Loose) => uses?.startsWith('org/tazuna-action@'));

/** How GitHub would run the action for this event. Other steps, such as an image's build, are not run. */
export function stepFor(text: string, event: WorkflowEvent, secrets: Secrets, inputs: object = {}): StepOptions {
  const workflow = parse(text);
  expect(workflow.on).toHaveProperty(event.name);
  const contexts = { github: { event_name: event.name, sha: event.sha }, env: workflow.env, inputs };
  const jobs = Object.values<Loose>(workflow.jobs).filter(
    (job) => tazunaStep(job) && expand(`\${{ ${job.if ?? true} }}`, contexts) === 'true',
  );
  expect(jobs).toHaveLength(1);
  const [job] = jobs;
  const store = event.actor === DEPENDABOT ? 'dependabot' : expand(job.environment.name ?? job.environment, contexts);
  return {
    inputs: mapValues(tazunaStep(job).with, (value) => expand(value, { ...contexts, secrets: secrets[store] ?? {} })),
    permissions: job.permissions ?? workflow.permissions,
    env: { KUBECONFIG: undefined },
  };
}
