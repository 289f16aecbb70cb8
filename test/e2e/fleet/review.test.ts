import { expect } from 'vitest';
import { runAction } from '../../support/github/runner.ts';
import { configMap, namespace } from '../../support/objects.ts';
import { planComment, planComments } from '../action/scenario.ts';
import { type Fleet, outcomes, test } from './fleet.ts';

const statusOf = ({ repository }: Fleet, sha: string) => {
  const { state, description } = repository.statuses.findLast((status) => status.sha === sha) ?? {};
  return `${state}: ${description}`;
};

const alone = (environment: string) => ({ environments: '', environment });

test.concurrent('one comment shows shared changes once, and binds each to its target', async ({ fleet, sandbox }) => {
  const { repository } = fleet;
  const project = fleet.project({ staging: {}, eu: { after: ['staging'] }, us: { after: ['staging'] } });
  const namespaceOf = (name: string) => sandbox.unique(`shop-${name}`);
  for (const name of fleet.names) await sandbox.api.apply(namespace(namespaceOf(name)));
  const settings = (name: string, more = {}) => {
    const data = { mode: 'fast', region: name, workers: '4', ...more };
    return { [`${name}.yaml`]: JSON.stringify(configMap('settings', data, { namespace: namespaceOf(name) })) };
  };
  fleet.inputs['required-approvals'] = '1';
  const pull = repository.open({
    ...project,
    ...settings('staging', { debug: 'on' }),
    ...settings('eu'),
    ...settings('us'),
  });
  const event = repository.pullRequestEvent(pull);

  const { summary } = await fleet.passes(event);
  const [marker, ...lines] = planComment(pull).body.split('\n');
  const text = lines.join('\n');
  expect(text).toContain('**Order:** `staging` → `eu`, `us`');
  expect(text).toContain('<code>NAMESPACE/settings</code> (create; all 3 targets)');
  expect(text).toContain('# in staging:\n+  debug: "on"\n# in each:\n+  mode: fast\n');
  expect(summary).toContain('(create; all 3 targets)');
  // Some facts are stored once for all three, though each has its own namespace.
  expect(marker).toMatch(/\["\d:0;\d:1;\d:2","[\w-]{24,}"/);
  expect(statusOf(fleet, pull.head)).toBe('pending: The merge still needs 1 approval of this plan');

  // A failure that passes voids no approval.
  repository.review(pull, 'bob');
  fleet.unreachable = ['us'];
  await fleet.fails(event);
  expect(planComment(pull).body).toMatch(/\*\*The plan failed\*\* in `us`.*\(create; staging, eu\)/s);
  expect(statusOf(fleet, pull.head)).toBe('failure: The plan failed in us');
  fleet.unreachable = [];
  await fleet.passes(event);
  expect(statusOf(fleet, pull.head)).toBe('success: Ready: changes in 3 of 3 targets');
  expect(new Set(repository.statuses.map(({ context }) => context))).toEqual(new Set(['tazuna (*)']));

  // The queue's gates read the pull request once for all targets.
  const before = fleet.github.requests.length;
  const queued = repository.enqueue(pull);
  await fleet.passes(queued);
  const requests = fleet.github.requests.slice(before);
  expect(requests).toEqual([...new Set(requests)]);
  expect(statusOf(fleet, queued.sha)).toBe('success: Ready: changes in 3 of 3 targets');

  // A direct push gives eu what was reviewed for staging only. Then us deploys in a job of its own.
  repository.mergeQueued();
  const push = repository.push(settings('eu', { debug: 'on' }));
  const rollout = await fleet.fails(push, { environments: 'staging, eu' });
  expect(outcomes(rollout)).toBe('staging succeeded, eu refused');
  expect(rollout.errors).toContain('not reviewed');
  await fleet.passes(push, alone('us'));
  const live = (name: string) => sandbox.api.get(configMap('settings', {}, { namespace: namespaceOf(name) }));
  expect([(await live('us'))?.data.region, await live('eu')]).toEqual(['us', undefined]);
});

test.concurrent('pull requests that were planned one target at a time outlive a switch to a fleet', async ({
  fleet,
}) => {
  const { repository } = fleet;
  const project = fleet.project({ staging: {}, production: {} });
  const first = repository.open({ ...project, ...fleet.release('1') });
  for (const name of fleet.names) await fleet.passes(repository.pullRequestEvent(first), alone(name));
  await fleet.passes(repository.merge(first));
  expect([await fleet.versions(), planComments(first).length]).toEqual(['1 1', 2]);

  // The fleet's comment replaces a target's own, and keeps its approval.
  fleet.inputs['required-approvals'] = '1';
  const second = repository.open(fleet.release('2'));
  await fleet.passes(repository.pullRequestEvent(second), alone('staging'));
  repository.review(second, 'bob');
  await fleet.passes(repository.pullRequestEvent(second));
  const shown = planComment(second).body;
  expect(shown).toContain('The merge still needs 1 approval of this plan, for its changes in `production`');

  // A review runs on the old test merge. Once a later commit is deployed, it updates only what the merge needs.
  await fleet.passes(repository.push({ 'README.md': 'Later' }));
  repository.review(second, 'bob');
  const { log } = await fleet.passes(repository.pullRequestEvent(second, 'pull_request_review', 'submitted'));
  expect(log).toContain('the earlier plan stands');
  expect(planComment(second).body).toMatch(/Tazuna plan for 2 targets.*Merging applies this plan/s);
  expect(statusOf(fleet, second.head)).toBe('success: Ready: the plan in the comment');
  await fleet.passes(repository.merge(second));
  expect(await fleet.versions()).toBe('2 2');
});

test.concurrent("a fork's fleet is not compared, and a broken file fails the one status", async ({
  fleet,
  sandbox,
}) => {
  const { repository } = fleet;
  const files = { ...fleet.project({ staging: {}, production: {} }), ...fleet.release('1') };
  const fork = repository.open(files, { fork: true });
  const restricted = { inputs: fleet.inputs, env: { KUBECONFIG: undefined } };
  const { code, log, summary } = await runAction(sandbox, fleet.github, repository.pullRequestEvent(fork), restricted);
  expect([code, fork.comments], log).toEqual([0, []]);
  expect(summary).toContain('Nothing was compared with a cluster');

  const pull = repository.open(files);
  await fleet.passes(repository.pullRequestEvent(pull), { comment: 'false' });
  expect(planComments(pull)).toEqual([]);
  expect(statusOf(fleet, pull.head)).toBe('pending: The merge needs a plan comment, but comment is false');

  repository.addCommit(pull, fleet.project({ staging: { after: ['nowhere'] }, production: {} }));
  await fleet.fails(repository.pullRequestEvent(pull));
  expect(planComment(pull).body).toMatch(/Tazuna plan failed.*nowhere/s);
  expect(statusOf(fleet, pull.head)).toBe('failure: The plan failed');
});
