import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { freePort } from '../../support/daemon.ts';
import { eventually } from '../../support/eventually.ts';
import { READ_ONLY } from '../../support/github/access.ts';
import { ACTIONS_BOT } from '../../support/github/repository.ts';
import { startAction } from '../../support/github/runner.ts';
import { claim, configMap, deployment, job } from '../../support/objects.ts';
import { app, infra, outcomeOf, planComment, projectFile, settings, test } from './scenario.ts';

const statesOf = ({ statuses }: { statuses: { state: string }[] }) => statuses.map(({ state }) => state);

test.concurrent('a pull request shows its plan in one comment, and its merge rolls out', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  scenario.inputs = { deployment: 'true' };
  const pull = await scenario.propose(app(settings('draft')));
  // As if two runs had raced to post it.
  const { id } = repository.comment(pull, ACTIONS_BOT, planComment(pull).body);
  repository.addCommit(pull, app(settings('final'), deployment('api', { replicas: 2 })));

  const planned = await scenario.plan(pull);

  expect(planComment(pull)).toMatchObject({ id, body: expect.stringContaining('mode: final') });
  expect(planComment(pull).body).not.toContain('draft');
  expect(planned.summary).toContain('3 to create');
  expect(planned.outputs).toMatchObject({ 'has-changes': 'true', applied: 'false' });
  expect(planned.outputs['comment-url']).toContain(`#issuecomment-${id}`);
  expect(JSON.parse(planned.outputs.summary)).toMatchObject({ create: 3, delete: 0 });
  expect(JSON.parse(readFileSync(planned.outputs['plan-file'], 'utf8')).digest).toBe(planned.outputs['plan-digest']);
  expect(scenario.statusOf(pull)).toMatchObject({ context: 'tazuna', state: 'success' });
  expect(await sandbox.writes()).toEqual([]);

  const push = repository.merge(pull);
  const closed = await scenario.plan(pull);
  const applied = await scenario.passes(push);

  expect(closed.log).toContain('nothing to do');
  expect(applied.outputs.applied).toBe('true');
  expect((await sandbox.live(deployment('api'))).status.availableReplicas).toBe(2);
  expect(outcomeOf(pull)).toContain('3 created');
  expect(repository.deployments).toMatchObject([{ sha: push.sha, environment: 'production' }]);
  expect(repository.deployments.map(statesOf)).toEqual([['in_progress', 'success']]);

  const idle = await scenario.propose({ 'README.md': 'Hello' });
  await scenario.passes(repository.merge(idle, 'squash'), { inputs: { 'required-approvals': '1' } });

  expect(idle.comments).toEqual([]);
  expect(scenario.statusOf(idle)).toMatchObject({ state: 'success', description: 'No changes' });
});

test.concurrent('a wrong cluster or a broken project fails clearly and writes nothing', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  const inputs = { 'override-reason': 'no gate of review stands in the way' };
  const attempt = async (files: Record<string, string>, env = {}) =>
    scenario.refuses(repository.branchEvent('workflow_dispatch'), { inputs, files, env });
  const nowhere = sandbox.writeKubeconfig({ server: `https://127.0.0.1:${await freePort()}` });

  const [context, uid, file, render, unreachable] = await Promise.all([
    attempt(projectFile(sandbox, { context_matches: ['prod'] })),
    attempt(projectFile(sandbox, { cluster_uid: '00000000-0000-0000-0000-000000000000' })),
    attempt(projectFile(sandbox, {}, { dependsOn: ['infro'] })),
    attempt({ 'app/objects.yaml': 'kind: [' }),
    attempt({}, { KUBECONFIG: nowhere }),
  ]);

  expect(context.errors).toMatch(/testbed.*prod/s);
  expect(uid.errors).toContain('00000000-0000-0000-0000-000000000000');
  expect(file.annotations).toContainEqual({
    level: 'error',
    message: expect.stringContaining('infro'),
    properties: expect.objectContaining({ file: 'tazuna.yaml', line: expect.stringMatching(/^\d+$/) }),
  });
  expect(render.errors).toMatch(/app.*kustomize|kustomize.*app/s);
  expect(unreachable.errors).toContain('127.0.0.1');
  expect(unreachable.summary).toContain('127.0.0.1');
});

test.concurrent('a failed rollout is reported as text, and a rerun finishes it', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  scenario.inputs = { deployment: 'shop' };
  const hostile = ['::add-mask::api', 'x ##[add-mask]api', '```', '@everyone <!-- tazuna:plan a b c {} -->'];
  const api = deployment('api', { image: 'testbed/crash', logs: hostile });
  const pull = await scenario.propose(app(configMap('notes', { text: hostile.join('\n') }), api));
  const push = repository.merge(pull);

  const failed = await scenario.run(push);

  expect(failed.code).toBe(1);
  expect(failed.log).toContain('::add-mask::api');
  expect(failed.masks).toEqual([failed.token]);
  expect(outcomeOf(pull)).toMatch(/api-\w+-\w+.*@everyone/s);
  expect(outcomeOf(pull).match(/<!-- tazuna:/g)).toHaveLength(1);
  expect(repository.deployments).toMatchObject([{ environment: 'shop' }]);
  expect(repository.deployments.map(statesOf)).toEqual([['in_progress', 'failure']]);

  const fix = await scenario.propose(app(configMap('notes', { text: hostile.join('\n') }), deployment('api')));
  await scenario.passes(repository.merge(fix));

  expect((await sandbox.live(api)).spec.template.spec.containers[0].image).toBe('app:1');
  expect(outcomeOf(pull)).not.toContain('@everyone');
});

test.concurrent('a cancelled deploy gets a final status, and a rerun finishes it', async ({ scenario, sandbox }) => {
  const { repository, github } = scenario;
  const api = deployment('api', { image: 'testbed/gated:go' });
  const pull = await scenario.propose(app(settings('one'), api));
  const push = repository.merge(pull);
  const inputs = { deployment: 'true' };

  const { main, done } = startAction(sandbox, github, push, { inputs });
  await eventually('the rollout to begin', () => sandbox.live(api));
  main.child.kill('SIGINT');

  expect((await done).code).toBe(1);
  expect(outcomeOf(pull)).toMatch(/cancelled/i);

  await sandbox.api.apply(sandbox.placed(configMap('go')));
  await scenario.passes(push, { inputs });

  expect(repository.deployments.map(statesOf)).toEqual([
    ['in_progress', 'error'],
    ['in_progress', 'success'],
  ]);
  expect(outcomeOf(pull)).not.toMatch(/cancelled/i);
});

test.concurrent('the post step ends the deployment of a killed run', async ({ scenario, sandbox }) => {
  const { repository, github } = scenario;
  const running = startAction(sandbox, github, repository.push({}), { inputs: { deployment: 'true' } });
  const kill = () => {
    running.main.child.kill('SIGKILL');
    return 'reset' as const;
  };
  github.faults.push({ match: /deployments.*statuses/, response: kill, afterEffect: true });

  await running.done;

  expect(repository.deployments.map(statesOf)).toEqual([['in_progress', 'error']]);
});

test.concurrent('forks and Dependabot are checked without a cluster', async ({ scenario }) => {
  const { repository } = scenario;
  const restricted = { env: { KUBECONFIG: undefined }, permissions: READ_ONLY };
  const fork = repository.open(app(settings('rendered-only')), { fork: true });
  const bot = repository.open({ 'app/objects.yaml': 'kind: [' }, { author: 'dependabot[bot]' });
  const own = repository.open(app(settings('two')));
  const baseCheckedOut = {
    files: { '.git/HEAD': 'ref: refs/heads/main\n', '.git/refs/heads/main': repository.tip().sha },
  };

  const [checked, broken, withSecrets, forgotten, base] = await Promise.all([
    scenario.plan(fork, restricted),
    scenario.refuses(repository.pullRequestEvent(bot), restricted),
    scenario.refuses(repository.pullRequestEvent(fork, 'pull_request_target')),
    scenario.refuses(repository.pullRequestEvent(own), { env: restricted.env }),
    scenario.refuses(repository.pullRequestEvent(own, 'pull_request_target'), baseCheckedOut),
  ]);

  expect(checked.summary).toContain('Nothing was compared');
  expect(checked.log).not.toContain('rendered-only');
  expect(checked.outputs['has-changes']).toBeUndefined();
  expect(broken.errors).toContain('kustomize');
  expect(withSecrets.errors).toContain('pull_request_target');
  expect(withSecrets.commands).not.toContain('stop-commands');
  expect(forgotten.errors).toMatch(/kubeconfig/i);
  expect(base.errors).toContain('The base branch is checked out');
  expect(fork.comments).toEqual([]);
});

test.concurrent('rollback and destroy run only by hand', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  await scenario.deployed();
  const push = await scenario.deployed(app(settings('two'), claim('uploads')));
  const dispatch = repository.branchEvent('workflow_dispatch');
  const rollback = { command: 'rollback', only: 'app' };

  expect((await scenario.refuses(push, { inputs: rollback })).errors).toContain('workflow_dispatch');
  expect((await scenario.refuses(dispatch, { inputs: rollback })).errors).toContain('override-reason');
  await scenario.passes(dispatch, { inputs: { ...rollback, revision: '1', 'override-reason': 'outage' } });
  expect(await scenario.data('settings')).toEqual({ mode: 'one' });

  const destroy = { command: 'destroy', deployment: 'true' };
  expect((await scenario.refuses(dispatch, { inputs: destroy })).errors).toContain('TAZUNA_DESTROY_EXECUTABLE');
  await scenario.passes(dispatch, { inputs: destroy, env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } });
  expect(await sandbox.live(settings(''))).toBeUndefined();
  expect(repository.deployments.map(statesOf).at(-1)).toEqual(['in_progress', 'inactive']);
});

test.concurrent('skip-uninstall-hooks gets a prune and a destroy past a failing hook', async ({
  scenario,
  sandbox,
}) => {
  const failing = (name: string) =>
    job(name, { annotations: { 'helm.sh/hook': 'pre-delete' }, image: 'testbed/crash' });
  const inputs = { 'skip-uninstall-hooks': 'true' };
  await scenario.deployed({
    ...app(settings('one'), failing('app-hook')),
    ...infra(configMap('base'), failing('infra-hook')),
  });

  const manifests = [{ name: 'infra', type: 'kustomize', path: 'infra' }];
  const pull = await scenario.propose(projectFile(sandbox, { manifests }), { inputs });
  await scenario.passes(scenario.repository.merge(pull, 'squash'), { inputs });
  expect(await scenario.data('settings')).toBeUndefined();

  await scenario.passes(scenario.repository.branchEvent('workflow_dispatch'), {
    inputs: { ...inputs, command: 'destroy' },
    env: { TAZUNA_DESTROY_EXECUTABLE: 'true' },
  });
  expect(await scenario.data('base')).toBeUndefined();
  expect((await sandbox.writes()).filter(({ name }) => name?.endsWith('-hook'))).toEqual([]);
});

test.concurrent('a rerun of a job that rolled back deploys again', async ({ scenario, sandbox }) => {
  const resource = { apiVersion: 'v1', kind: 'ConfigMap' };
  const existNonExist = { resource, namespace: sandbox.namespace, name: 'healthy', shouldExist: true };
  const tests = [{ type: 'ExistNonExist', timeoutSeconds: 1, existNonExist }];
  await scenario.deployed();
  const pull = await scenario.propose({ ...app(settings('two')), ...projectFile(sandbox, { tests }) });
  const push = scenario.repository.merge(pull, 'squash');
  const { code } = await scenario.run(push, { inputs: { 'auto-rollback': 'true' } });
  expect([code, await scenario.data('settings')]).toEqual([1, { mode: 'one' }]);
  await sandbox.kubectl(['create', 'configmap', 'healthy']);

  await scenario.passes(push);

  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
});
