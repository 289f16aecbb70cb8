import { cpSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import { writeFiles } from '../../support/github/runner.ts';
import { toolPath } from '../../support/tools.ts';
import { app, outcomeOf, planComment, settings, test } from './scenario.ts';

// act copies the working directory in place of running actions/checkout.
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
  cpSync(sandbox.testbed.actionFolder, sandbox.dir, { recursive: true });
  const act = async (event: WorkflowEvent) => {
    const eventFile = { 'event.json': JSON.stringify(event.payload) };
    writeFiles(sandbox.dir, { ...repository.commitAt(event.sha).files, '.github/workflows/deploy.yml': WORKFLOW });
    writeFiles(sandbox.home, eventFile);
    const variables = {
      ...{ GITHUB_API_URL: github.apiUrl, GITHUB_GRAPHQL_URL: github.graphqlUrl },
      ...{ GITHUB_REPOSITORY: repository.fullName, GITHUB_REF: event.ref, SHA_REF: event.sha },
    };
    const args = [
      ...[event.name, '--eventpath', `${sandbox.home}/event.json`, '--platform', 'ubuntu-latest=-self-hosted'],
      ...['--action-offline-mode', '--no-cache-server', '--container-daemon-socket', '-'],
      ...['--secret', `GITHUB_TOKEN=${github.issueToken()}`],
      ...['--secret', `KUBECONFIG=${readFileSync(sandbox.kubeconfig, 'utf8')}`],
      ...Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
    ];
    const env = { ACT_DISABLE_VERSION_CHECK: '1', KUBECONFIG: undefined };
    const { code, output } = await sandbox.start(toolPath('act'), args, { env }).done;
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
