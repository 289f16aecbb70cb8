import { expect } from 'vitest';
import { RESPONSES } from '../../support/github/server.ts';
import { claim, deployment } from '../../support/objects.ts';
import { app, infra, limits, outcomeOf, planComment, settings, test } from './scenario.ts';

const LABEL = 'tazuna:allow-destructive';

test.concurrent('an approval counts only for the plan that was shown before it', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  scenario.inputs = { 'required-approvals': '1' };
  await scenario.deployed();
  const pull = await scenario.propose(app(settings('two')));
  const review = () => scenario.passes(repository.pullRequestEvent(pull, 'pull_request_review', 'submitted'));

  expect(planComment(pull).body).toContain('The merge still needs 1 approval');
  expect(scenario.statusOf(pull)).toMatchObject({ state: 'pending' });

  repository.review(pull, 'bob');
  await review();
  expect(scenario.statusOf(pull)).toMatchObject({ state: 'success' });

  // The head is the same, but the plan now also undoes an edit.
  await sandbox.api.patch(sandbox.placed(limits('')), { data: { cpu: 'hotfix' } }, 'kubectl-edit');
  await review();
  expect(scenario.statusOf(pull)).toMatchObject({ state: 'pending' });
  const refused = await scenario.refuses(repository.merge(pull));
  expect(refused.errors).toContain(`#${pull.number} needs 1 approval`);

  const successor = await scenario.propose({});
  repository.review(successor, 'bob');
  await scenario.passes(repository.merge(successor));
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
});

test.concurrent('an approval that runs on an old test merge leaves the plan as it was shown', async ({ scenario }) => {
  const { repository } = scenario;
  scenario.inputs = { 'required-approvals': '1' };
  await scenario.deployed();
  const [pull, idle] = await Promise.all([
    scenario.propose(app(settings('two'))),
    scenario.propose({ 'README.md': 'Hello' }),
  ]);
  const slow = repository.open(app(settings('three')));
  const slowEvent = repository.pullRequestEvent(slow);
  await scenario.deployed(infra(limits('2'), claim('uploads')));
  const approve = (one: typeof pull) => {
    repository.review(one, 'bob');
    return repository.pullRequestEvent(one, 'pull_request_review', 'submitted');
  };
  const approval = approve(pull);

  await scenario.refuses(approval, { files: { 'app/objects.yaml': 'kind: [' } });
  await Promise.all([approval, approve(idle), slowEvent].map((event) => scenario.passes(event)));

  expect(planComment(pull).body).toMatch(/mode: two.*Merging applies this plan · commit/s);
  expect(planComment(pull).body).not.toContain('uploads');
  expect([pull, idle].map((one) => scenario.statusOf(one)?.state)).toEqual(['success', 'success']);
  expect(idle.comments).toEqual([]);
  expect(planComment(slow).body).toMatch(/\[!WARNING\].*Update the branch/s);
  await scenario.passes(repository.merge(pull));
  expect([await scenario.data('settings'), await scenario.data('limits')]).toEqual([{ mode: 'two' }, { cpu: '2' }]);
});

test.concurrent('an older commit is refused, also after a newer one failed or when it is only checked out', async ({
  scenario,
}) => {
  const { repository } = scenario;
  scenario.inputs = { 'require-reviewed-plan': 'false', command: 'apply' };
  const first = await scenario.deployed();
  const second = await scenario.deployed(app(settings('two')));
  const third = repository.push(app(settings('three'), deployment('api', { image: 'testbed/crash' })));

  const checkedOut = await scenario.refuses(repository.branchEvent('workflow_run'), { checkout: first.sha });
  expect((await scenario.run(third)).code).toBe(1);
  const rerun = await scenario.refuses(second);

  expect(checkedOut.errors).toContain(`for ${first.sha.slice(0, 7)}, which is older than the deployed`);
  expect(rerun.errors).toContain(`older than the partly deployed ${third.sha.slice(0, 7)}`);
  expect(await scenario.data('settings')).toEqual({ mode: 'three' });
});

test.concurrent('a destructive change needs the label of the pull request that showed it', async ({
  scenario,
  sandbox,
}) => {
  const { repository } = scenario;
  scenario.inputs = { 'require-reviewed-plan': 'false' };
  await scenario.deployed(app(settings('one'), claim('uploads')));
  const [removal, other] = await Promise.all([
    scenario.propose(app(settings('one'))),
    scenario.propose(infra(limits('2'))),
  ]);

  expect(planComment(removal).body).toMatch(/\[!CAUTION\].*uploads.*Add the label `tazuna:allow-destructive`/s);
  expect(scenario.statusOf(removal)).toMatchObject({ state: 'pending', description: expect.stringContaining(LABEL) });

  other.labels.push(LABEL);
  repository.merge(removal);
  const push = repository.merge(other);
  const refused = await scenario.refuses(push);

  expect(refused.errors).toContain(`Add the label ${LABEL} to #${removal.number}`);
  expect(outcomeOf(removal)).toContain('uploads');

  removal.labels.push(LABEL);
  await scenario.passes(push, { inputs: { 'require-reviewed-plan': 'true' } });
  expect(await sandbox.live(claim('uploads'))).toBeUndefined();
});

test.concurrent('an override skips the gates, by hand only, and is recorded', async ({ scenario, sandbox }) => {
  const { repository } = scenario;
  await scenario.deployed(app(settings('one'), claim('uploads')));
  const push = repository.push(app(settings('two')));
  const inputs = { 'override-reason': '--incident 42', 'required-approvals': '2', deployment: 'true' };
  repository.push({}, { branch: 'topic' });

  const [onPush, onTopic, bound] = await Promise.all([
    scenario.refuses(push, { inputs }),
    scenario.refuses(repository.branchEvent('workflow_dispatch', 'topic'), { inputs }),
    scenario.refuses(repository.branchEvent('workflow_dispatch'), { inputs: { ...inputs, 'plan-digest': 'f00' } }),
  ]);
  const { summary } = await scenario.passes(
    { ...repository.branchEvent('workflow_dispatch'), actor: 'carol' },
    { inputs },
  );

  expect(onPush.errors).toContain('workflow_dispatch');
  expect(bound.errors).toContain('not f00');
  expect(onTopic.errors).toContain('Only main is applied');
  expect(await sandbox.live(claim('uploads'))).toBeUndefined();
  expect(summary).toMatch(/overridden by carol: .*incident.* 42/);
  expect((await sandbox.succeed(['history', 'app'])).stdout).toMatch(/carol.*--incident 42/);
});

test.concurrent('after a force push, only the tip of the branch deploys', async ({ scenario }) => {
  const { repository } = scenario;
  scenario.inputs = { 'require-reviewed-plan': 'false' };
  const root = repository.tip().sha;
  await scenario.deployed();
  const passed = repository.push(app(settings('two')), { onto: root });
  const tip = repository.push(app(settings('three')));

  expect((await scenario.refuses(passed)).errors).toContain('neither follows the deployed');
  await scenario.passes(tip);

  expect(await scenario.data('settings')).toEqual({ mode: 'three' });
});

test.concurrent('a deploy that lands while the gates are evaluated makes them be evaluated again', async ({
  scenario,
}) => {
  const { repository, github } = scenario;
  await scenario.deployed();
  const older = repository.merge(await scenario.propose(app(settings('two'))));
  const overtake = async () => {
    await scenario.deployed(app(settings('three')));
    return RESPONSES.badGateway();
  };
  github.faults.push({ match: /query Merges/, response: overtake });

  const { code, errors } = await scenario.run(older);

  expect([code, errors]).toEqual([1, expect.stringContaining('older than the deployed')]);
  expect(await scenario.data('settings')).toEqual({ mode: 'three' });
});

test.concurrent('a second job applies the digest that the first one planned', async ({ scenario }) => {
  const { repository } = scenario;
  const pull = repository.open(app(settings('two')));
  repository.merge(pull);
  const closed = repository.pullRequestEvent(pull);

  const { outputs, summary } = await scenario.passes(closed, { inputs: { command: 'plan' } });
  await scenario.passes(closed, { inputs: { command: 'apply', 'plan-digest': outputs['plan-digest'] } });

  expect(summary).toContain('mode: two');
  expect(await scenario.data('settings')).toEqual({ mode: 'two' });
  expect(pull.comments).toHaveLength(1);
  expect(outcomeOf(pull)).toContain('2 created');
});
