// What a refused or failed job says: the cause, and the command that recovers.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { withApplyAdvice, withOverrideCommand, withRollbackAdvice } from '../../src/action/commands/workflow-advice.ts';
import { inWorkflowTerms } from '../../src/action/engine/workflow-terms.ts';
import { evaluateGates } from '../../src/action/gates/evaluate.ts';
import { readInputs } from '../../src/action/workflow/inputs.ts';
import { ADDRESS, commentFor, merged, planOf } from './fixtures.ts';

const RUN = { owner: 'acme', repo: 'shop', url: 'https://github.com/acme/shop', branch: 'main', defaultBranch: 'main' };
const GH = 'gh workflow run recovery.yml --repo acme/shop';

function jobWith(given: Record<string, string> = {}, run = {}) {
  const inputs = readInputs((name) => given[name] ?? '');
  return { inputs, environment: inputs.environment, context: inputs.context, run: { ...RUN, ...run } };
}

function refusalOf(history: object, { reasons = [], job = jobWith(), word = 'a' } = {}) {
  const plan = planOf(word);
  plan.target.clusterUid = 'uid';
  const gates = evaluateGates(plan, { earlier: [], slot: ADDRESS.slot, ...history }, job.inputs);
  const unreviewed = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'api', reasons }];
  return withApplyAdvice({ outcome: 'refused', plan, unreviewed, error: { code: 'not-reviewed' } }, gates, job).error;
}

const outage = commentFor(undefined, { ...ADDRESS, target: undefined });
const showing = (number: number, ...ownComments) => merged(number, undefined, { ownComments });
const reviewed = merged(2, planOf('b'));
const IMAGE = 'sets spec.template.spec.containers[name=api].image';

describe('the cause of a refusal', () => {
  test.each([
    ['its own plan failed in an outage', { own: showing(2, outage) }, 'The last plan of #2 failed.'],
    ['an earlier plan did', { own: reviewed, earlier: [showing(1, outage)] }, 'The last plan of #1 failed.'],
    [
      'the same, and its own had no changes',
      { own: showing(2), earlier: [showing(1, outage)] },
      'The last plan of #1 failed.',
    ],
    [
      'an earlier plan was replaced by a failure',
      { own: reviewed, earlier: [merged(1, undefined)] },
      'The last plan of #1 failed.',
    ],
    [
      'the plan of this selection failed, and that of another did not',
      { own: showing(2, outage, commentFor(planOf('b'), { ...ADDRESS, slot: 'other' })) },
      'The last plan of #2 failed.',
    ],
    [
      'only the plan of another environment failed',
      { own: showing(2, commentFor(undefined, { step: 'step', slot: 'staging' }), commentFor(planOf('b'))) },
      'The cluster or the branch has changed since the plan was shown.',
    ],
    ['a direct push', {}, 'This commit did not come from a pull request.'],
    [
      'an earlier direct push',
      { own: reviewed, directPushes: ['abcdef123'] },
      'Commit abcdef1 was pushed without a pull request.',
    ],
    ['no plan', { own: showing(2) }, /^#2 showed no plan for this cluster: either/],
    ['no earlier plan', { own: reviewed, earlier: [showing(1)] }, /has changed .* #1 showed no plan/],
    [
      'a plan for another cluster',
      { own: showing(2, commentFor(planOf('a'), { ...ADDRESS, target: 'staging' })) },
      /^#2 showed no plan for this cluster. Its plan is for another cluster/,
    ],
  ])('%s', (_, history, cause) => {
    const said = refusalOf(history).message.replace('1 change was not reviewed. ', '');
    expect(said).toEqual(typeof cause === 'string' ? cause : expect.stringMatching(cause));
  });

  test.each([
    [IMAGE, { images: 'shop/api=shop/api:2' }, /Deployment api\. This job's images input names shop\/api:/],
    [IMAGE, {}, /This job has no images input/],
    ['reverts an edit of spec.replicas', { images: 'api=api:2' }, /changed in the cluster: Deployment api\.$/],
  ])('a change that %s, with %j', (reason, inputs, cause) => {
    const { message } = refusalOf({ own: reviewed }, { reasons: [reason], job: jobWith(inputs) });
    expect(message).toMatch(cause);
    expect(message).not.toContain('the branch has changed');
  });
});

describe('the recovery command', () => {
  const commandsOf = ({ remedy }) => remedy.split('\n').slice(1);
  const everything = jobWith({
    ...{ environment: 'staging', context: "it's $HOME; `ok`", file: 'my shop/tazuna.yaml' },
    ...{ tags: 'a\nb', only: 'app', images: 'api=api:2\nweb=web@sha256:12' },
  });

  test('reaches a shell unchanged, with inputs that the recovery workflow takes', () => {
    const rollback = withRollbackAdvice({ error: { code: 'destructive' } }, 'app', jobWith({ revision: '3' })).error;
    const errors = [refusalOf({}, { job: everything }), withOverrideCommand({}, everything), rollback];
    const fields = errors.flatMap(commandsOf).map((command) => {
      const words = execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], { encoding: 'utf8' }).split('\n');
      return Object.fromEntries(
        words.filter((_, index) => words[index - 1] === '-f').map((word) => word.split(/=(.*)/)),
      );
    });

    expect(fields[0]).toEqual({
      ...{ environment: 'staging', context: "it's $HOME; `ok`", file: 'my shop/tazuna.yaml' },
      ...{ tags: 'a,b', only: 'app', images: 'api=api:2,web=web@sha256:12', 'plan-digest': 'DIGEST' },
    });
    expect(fields[2]).toEqual({ command: 'rollback', only: 'app', revision: '3', 'override-reason': 'REASON' });
    const workflow = parse(readFileSync(new URL('../../examples/workflows/recovery.yml', import.meta.url), 'utf8'));
    // A printed command is always for one target, so none gives `environments`.
    expect(new Set([...fields.flatMap(Object.keys), 'environments'])).toEqual(
      new Set(Object.keys(workflow.on.workflow_dispatch.inputs)),
    );
  });

  test('names another server and branch, and the inputs that the form lacks', () => {
    const job = jobWith({ prune: 'false' }, { url: 'https://git.example/acme/shop', branch: 'live' });
    expect(refusalOf({}, { job }).remedy).toContain(
      'must have `deploy-branch: live` and `prune: false`.\n' +
        'gh workflow run recovery.yml --repo git.example/acme/shop --ref live -f plan-digest=DIGEST',
    );
  });

  test.each([
    [
      { own: reviewed },
      `add the label tazuna:allow-destructive to #2, and apply exactly this plan:\n${GH} -f plan-digest=DIGEST`,
    ],
    [{}, `${GH} -f plan-digest=DIGEST -f override-reason=REASON`],
  ])('also gets a destructive plan past the label, in case %#', (history, ending) => {
    expect(refusalOf(history, { word: 'drop' }).remedy.slice(-ending.length)).toBe(ending);
  });

  test('overrides a denial for that plan only', () => {
    const error = { code: 'frozen', message: 'deploys are frozen', remedy: 'Wait, or override.' };
    const result = { outcome: 'refused', plan: { ...planOf('a'), refusal: error }, error };
    expect(commandsOf(withApplyAdvice(result, { limits: {} }, jobWith()).error)).toEqual([
      `${GH} -f plan-digest=DIGEST -f override-reason=REASON`,
    ]);
  });

  const target = { manifest: 'app', revision: 4 };
  const written = [{ action: 'update', outcome: 'done' }];
  test.each([
    [
      'a rollout',
      { steps: written, rollbackTargets: [target] },
      `Fix it. To go back, revert the change in a pull request. Or roll back now:\n${GH} -f command=rollback -f only=app -f revision=4 -f environment=staging`,
    ],
    ['a first install', { steps: written }, 'Fix it. To go back, revert the change in a pull request.'],
    [
      'a rollout that was rolled back',
      { steps: written, rollbackTargets: [target], rollbacks: [{ manifest: 'app', toRevision: 4 }] },
      'Fix it. The branch still has the change: fix it or revert it in a pull request.',
    ],
    ['a run that wrote nothing', {}, 'Fix it.'],
  ])('after the failure of %s', (_, more, remedy) => {
    const error = { code: 'apply', message: '', remedy: 'Fix it.' };
    const result = { outcome: 'failed', steps: [], rollbacks: [], error, ...more };
    const job = jobWith({ environment: 'staging', images: 'api=api:2' });
    expect(withApplyAdvice(result, { limits: {} }, job).error.remedy).toBe(remedy);
  });
});

test("the engine's flags are named as inputs", () => {
  const problems = [{ message: 'Taken', remedy: 'Take it with --force-adoption.' }];
  expect(
    inWorkflowTerms({ message: '--image api matches no image', remedy: 'Run the command again.', problems }),
  ).toEqual({
    message: 'The name api in the images input matches no image',
    remedy: 'Run the job again.',
    problems: [{ message: 'Taken', remedy: 'Take it with the input force-adoption.' }],
  });
});
