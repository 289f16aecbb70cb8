import { readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { startControlPlane } from '../../support/control-plane.ts';
import { runAct } from '../../support/github/act.ts';
import { configMap } from '../../support/objects.ts';
import { outcomeOf, planComment } from '../action/scenario.ts';
import { joinedKubeconfig, test } from './fleet.ts';

const WORKFLOW = `
name: Deploy
on: [pull_request, push]
jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - id: tazuna
        uses: ./
        with:
          environments: '*'
          kubeconfig: \${{ secrets.KUBECONFIG }}
      - if: always()
        run: echo "outcomes are $OUTCOMES"
        env:
          OUTCOMES: \${{ join(fromJSON(steps.tazuna.outputs.targets).*.outcome, ' ') }}
`;

test('a workflow under act rolls out to three control planes in waves, stops at a failure and resumes', async ({
  fleet,
  sandbox,
}) => {
  const { repository, github } = fleet;
  const starting = [1, 2].map(() => startControlPlane({ controllers: false }));
  onTestFinished(() => Promise.allSettled(starting.map(async (plane) => (await plane).stop())));
  const [eu, us] = await Promise.all(starting);
  const files = { staging: sandbox.kubeconfig, eu: eu.info.kubeconfig, us: us.info.kubeconfig };
  const kubeconfig = joinedKubeconfig(
    Object.fromEntries(Object.entries(files).map(([name, file]) => [name, readFileSync(file, 'utf8')])),
  );
  const act = (event) => runAct(sandbox, github, event, { workflow: WORKFLOW, kubeconfig });

  // The same object and the same state namespace on each cluster. The test waits for a ConfigMap that eu lacks at first.
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: sandbox.namespace } };
  const [settings, ready] = [configMap('settings', { version: '1' }), configMap('ready')].map((each) =>
    sandbox.placed(each),
  );
  await Promise.all([eu, us].map(({ api }) => api.apply(namespace)));
  await Promise.all([sandbox.api, us.api].map((api) => api.apply(ready)));
  const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
  const tests = [
    {
      type: 'ExistNonExist',
      existNonExist: { resource, namespace: sandbox.namespace, name: 'ready', shouldExist: true },
      timeoutSeconds: 1,
    },
  ];
  const spec = {
    stateNamespace: sandbox.stateNamespace,
    manifests: [{ name: 'app', type: 'yaml', path: 'app.yaml', tests }],
  };
  const project = fleet.project(
    { staging: { soak: '2s' }, eu: { after: ['staging'] }, us: { after: ['eu'] } },
    { spec },
  );
  const pull = repository.open({ ...project, 'app.yaml': JSON.stringify(settings) });
  const deployed = () =>
    Promise.all([sandbox.api, eu.api, us.api].map(async (api) => Boolean(await api.get(settings))));

  expect((await act(repository.pullRequestEvent(pull))).output).toContain('outcomes are planned planned planned');
  expect(planComment(pull).body.match(/version: .1./g)).toHaveLength(1);

  const push = repository.merge(pull);
  const stopped = await act(push);

  expect(stopped.output).toContain('outcomes are succeeded failed skipped');
  expect(stopped.output).toMatch(/soaked for 2s[\s\S]*eu starts/);
  expect(stopped.code).toBe(1);
  expect(await deployed()).toEqual([true, true, false]);

  await eu.api.apply(ready);
  const resumed = await act(push);

  expect(resumed.output).toContain('outcomes are succeeded succeeded succeeded');
  expect(resumed.output).not.toContain('soaking for');
  expect(resumed.code).toBe(0);
  expect(await deployed()).toEqual([true, true, true]);
  expect(outcomeOf(pull)).toContain('rollout succeeded');
  expect(github.violations).toEqual([]);
});
