import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { runAct } from '../../support/github/act.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import { app, outcomeOf, planComment, settings, test } from './scenario.ts';

const WORKFLOW = `
name: Deploy
on: [pull_request, push]
jobs:
  tazuna:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        cluster: [tokyo]
    steps:
      - uses: actions/checkout@v6
      - id: tazuna
        uses: ./
        with:
          kubeconfig: \${{ secrets.KUBECONFIG }}
      - run: echo "applied is $APPLIED"
        env:
          APPLIED: \${{ steps.tazuna.outputs.applied }}
`;

test('a real workflow plans a pull request and applies its merge under act', async ({ scenario, sandbox }) => {
  const { repository, github } = scenario;
  const act = async (event: WorkflowEvent) => {
    const kubeconfig = readFileSync(sandbox.kubeconfig, 'utf8');
    const { code, output } = await runAct(sandbox, github, event, { workflow: WORKFLOW, kubeconfig });
    expect(code, output).toBe(0);
    return output;
  };
  const pull = repository.open(app(settings('two')));

  expect(await act(repository.pullRequestEvent(pull))).toContain('applied is false');
  expect(planComment(pull).body).toContain('mode: two');
  expect(scenario.statusOf(pull)).toMatchObject({ context: 'tazuna (tokyo)', state: 'success' });

  expect(await act(repository.merge(pull))).toContain('applied is true');
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
  expect(outcomeOf(pull)).toContain('2 created');
  expect(github.violations).toEqual([]);
});
