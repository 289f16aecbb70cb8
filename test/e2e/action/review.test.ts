import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { configMap, deployment, object } from '../../support/objects.ts';
import { app, infra, limits, outcomeOf, planComment, projectFile, settings, test } from './scenario.ts';

test.concurrent('independent pull requests deploy in either order, and old runs are refused', async ({ scenario }) => {
  const { repository } = scenario;
  await scenario.deployed();
  const first = await scenario.propose(app(settings('two')));
  const second = repository.open({ 'README.md': 'Hello' });
  repository.addCommit(second, infra(limits('2')));
  await scenario.plan(second);

  const older = repository.merge(second, 'rebase');
  await scenario.passes(older);
  await scenario.passes(repository.merge(first, 'squash'));
  const reported = outcomeOf(second);
  const rerun = await scenario.refuses(older);

  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '2' }]);
  expect(rerun.errors).toContain('older than the deployed');
  expect(outcomeOf(second)).toBe(reported);
});

test.concurrent('a run carries the pull requests whose runs were dropped, even the first', async ({ scenario }) => {
  const { repository } = scenario;
  const [first, second] = await Promise.all([
    scenario.propose(app(settings('two'))),
    scenario.propose(infra(limits('2'))),
  ]);
  repository.merge(first);
  await scenario.passes(repository.merge(second));

  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '2' }]);
  expect(outcomeOf(first)).toContain('2 created');

  // A pull request that changes nothing still carries the others, past more commits than one page holds.
  for (let count = 0; count < 120; count++) repository.push({ 'CHANGELOG.md': `${count}` });
  repository.merge(await scenario.propose(app(settings('three'))), 'squash');
  for (let count = 0; count < 120; count++) repository.push({ 'CHANGELOG.md': `${count}` });
  await scenario.passes(repository.merge(repository.open({ 'README.md': 'Never planned' })));

  expect(await scenario.data('settings')).toEqual({ mode: 'three' });
});

test.concurrent('a merge queue is told the verdict, and lands several pull requests at once', async ({ scenario }) => {
  const { repository } = scenario;
  await scenario.deployed();
  const pulls = await Promise.all([scenario.propose(app(settings('two'))), scenario.propose(infra(limits('2')))]);
  const [, good] = pulls.map((pull) => repository.enqueue(pull));
  const bad = repository.enqueue(repository.open(infra(limits('unplanned'))));

  await Promise.all([scenario.passes(good), scenario.passes(bad)]);
  repository.mergeQueue.pop();
  scenario.github.indexLag.set(pulls[0], 1);
  await scenario.passes(repository.mergeQueued());

  expect(scenario.statusOf({ head: good.sha })).toMatchObject({ context: 'tazuna', state: 'success' });
  expect(scenario.statusOf({ head: bad.sha })).toMatchObject({
    state: 'failure',
    description: expect.stringMatching(/not reviewed/),
  });
  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '2' }]);
});

test.concurrent('an edit in the cluster after the review is refused until its digest is given', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  await scenario.deployed();
  const pull = repository.open(app(settings('two')));
  const planEvent = repository.pullRequestEvent(pull);
  await scenario.passes(planEvent);
  const reviewed = planComment(pull).body;
  await sandbox.api.patch(sandbox.placed(limits('')), { data: { cpu: 'hotfix' } }, 'kubectl-edit');
  const push = repository.merge(pull);

  const refused = await scenario.refuses(push);
  const digest = refused.outputs['plan-digest'];

  expect(outcomeOf(pull)).toMatch(/limits.*reverts an edit/s);
  expect(outcomeOf(pull)).toContain(digest);
  expect(refused.errors).toContain(`plan-digest=${digest}`);

  // Neither the report nor a plan made after the merge is a review.
  await scenario.passes(planEvent);
  await scenario.refuses(push);
  expect(planComment(pull).body).toBe(reviewed);
  expect(pull.comments).toHaveLength(2);

  const dispatch = repository.branchEvent('workflow_dispatch');
  const wrong = await scenario.refuses(dispatch, { inputs: { 'plan-digest': [...digest].reverse().join('') } });
  expect(wrong.errors).toContain(`The plan's digest is ${digest}`);
  await scenario.passes(dispatch, { inputs: { 'plan-digest': digest } });
  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '1' }]);
  expect(outcomeOf(pull)).toContain('2 updated');
});

test.concurrent('an unplanned commit, and a forged or edited comment, are refused', async ({ scenario }) => {
  const { repository } = scenario;
  await scenario.deployed();
  const pull = await scenario.propose(app(settings('two')));
  const comment = planComment(pull);
  const { head } = pull;
  repository.addCommit(pull, infra(limits('unplanned')));
  const push = repository.merge(pull);

  expect((await scenario.refuses(push)).errors).toContain(`is for ${head.slice(0, 7)}, not its last commit`);

  // An open pull request with the same changes gets a comment with just the fingerprints that are missing.
  const twin = await scenario.propose({});
  const forged = planComment(twin).body.replace(twin.head, pull.head);
  repository.edit(comment, 'mallory', forged);
  comment.editedAt = comment.createdAt;
  expect((await scenario.refuses(push)).errors).toContain('was edited by mallory');

  Object.assign(comment, { author: 'mallory', editor: undefined, editedAt: undefined });
  expect((await scenario.refuses(push)).errors).toContain('showed no plan');

  await scenario.passes(repository.merge(twin));
  expect(await scenario.data('limits')).toEqual({ cpu: 'unplanned' });
});

test.concurrent('a direct push with changes is refused, unless reviews are not required', async ({ scenario }) => {
  await scenario.deployed();
  const push = scenario.repository.push(app(settings('two')));

  const refused = await scenario.refuses(push);
  await scenario.passes(push, { inputs: { 'require-reviewed-plan': 'false' }, permissions: { contents: 'read' } });

  expect(refused.errors).toMatch(/did not come from a pull request.*plan-digest/s);
  expect(refused.summary).toContain('settings');
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
});

test.concurrent('images from CI, autoscalers and ignored fields do not trip the gate', async ({
  scenario,
  sandbox,
}) => {
  const api = deployment('api', { image: 'shop/api:1', replicas: 1 });
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' };
  const autoscaler = object(
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    'api',
    {},
    { spec: { scaleTargetRef, maxReplicas: 5 } },
  );
  const flags = configMap('flags', { banner: 'off' });
  const ignoreFields = [{ kind: 'ConfigMap', name: 'flags', paths: ['data.banner'] }];
  await scenario.deployed({
    ...projectFile(sandbox, {}, { ignoreFields }),
    ...app(settings('one'), api, autoscaler, flags),
  });
  const pull = await scenario.propose(app(settings('two'), api, autoscaler, flags), {
    inputs: { images: 'shop/api=shop/api:test-merge' },
  });

  await sandbox.kubectl(['scale', 'deployment/api', '--replicas=3']);
  await sandbox.api.patch(sandbox.placed(flags), { data: { banner: 'on' } });
  await scenario.passes(scenario.repository.merge(pull), { inputs: { images: 'shop/api=shop/api:merged' } });

  expect((await sandbox.live(api)).spec).toMatchObject({
    replicas: 3,
    template: { spec: { containers: [{ image: 'shop/api:merged' }] } },
  });
  expect([await scenario.data('flags'), await scenario.data('settings')]).toEqual([{ banner: 'on' }, { mode: 'two' }]);
});

test.concurrent('a plan made as the planner, who cannot write, lets the deployer apply', async ({
  scenario,
  sandbox,
}) => {
  sandbox.write(scenario.repository.tip().files);
  const { token } = await sandbox.api.serviceAccount(sandbox.namespace, 'planner');
  const rbac = await sandbox.succeed([
    'rbac',
    '--name',
    sandbox.id,
    '--service-account',
    `${sandbox.namespace}/planner`,
  ]);
  await sandbox.kubectl(['apply', '--filename=-'], rbac.stdout);
  const kubeconfig = sandbox.writeKubeconfig({ context: 'planner', user: { token } });
  const asPlanner = { inputs: { kubeconfig } };
  await eventually('the policy to be in force', async () => {
    const probe = ['create', 'configmap', `probe-${Date.now()}`, `--namespace=${sandbox.namespace}`];
    const { stderr } = await sandbox.start('kubectl', probe, { env: { KUBECONFIG: kubeconfig } }).done;
    return stderr.includes('dry runs');
  });
  const push = scenario.repository.merge(await scenario.propose(app(settings('two')), asPlanner));

  expect((await scenario.refuses(push, asPlanner)).errors).toContain('dry runs');
  expect(await scenario.data('settings')).toBeUndefined();
  await scenario.passes(push);
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
});
