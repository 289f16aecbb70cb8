// Follows the three guides in one repository, with the commands of their pages and the inputs of their workflows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { set } from 'es-toolkit/compat';
import { expect, onTestFinished } from 'vitest';
import { tokensOf } from '../../docs/pages.ts';
import { test } from '../../support/e2e.ts';
import { requestFault } from '../../support/github/openapi.ts';
import type { FileChanges, WorkflowEvent } from '../../support/github/repository.ts';
import { GitHub } from '../../support/github/server.ts';
import { configMap, deployment } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { REPO_ROOT } from '../../support/tools.ts';
import { outcomeOf, planComment, planComments, Scenario } from '../action/scenario.ts';
import { commandsOf, fieldsOf, type } from './terminal.ts';
import { DEPENDABOT, type Secrets, stepFor } from './workflow.ts';

const IMAGE = 'ghcr.io/acme/shop';
const example = (name: string) => readFileSync(join(REPO_ROOT, 'examples/workflows', name), 'utf8');

/** Someone who follows the guides, and their repository. */
class Reader {
  readonly secrets: Secrets = {};
  workflow = '';
  /** The set-up guide's shell function, which a later guide uses too. */
  kubeconfigFor = '';

  constructor(
    readonly sandbox: Sandbox,
    readonly scenario: Scenario,
  ) {}

  source(image: string, replicas = 1): Record<string, string> {
    return { 'app/shop.yaml': JSON.stringify(this.sandbox.placed(deployment('shop', { image, spec: { replicas } }))) };
  }

  async running() {
    const { replicas, template } = (await this.sandbox.live(deployment('shop'))).spec;
    return { replicas, image: template.spec.containers[0].image };
  }

  async run(event: WorkflowEvent, code = 0, workflow = this.workflow, inputs: object = {}) {
    const result = await this.scenario.run(event, stepFor(workflow, event, this.secrets, inputs));
    expect(result.code, result.log).toBe(code);
    return result;
  }

  async planAndMerge(changes: FileChanges, code = 0) {
    const { repository } = this.scenario;
    const pull = repository.open(changes);
    await this.run(repository.pullRequestEvent(pull));
    const push = repository.merge(pull, 'squash');
    return { pull, push, result: await this.run(push, code) };
  }

  async storeSecrets(block: string) {
    for (const [, , name, , store, value] of (await type(this.sandbox, this.kubeconfigFor, block)).gh) {
      this.secrets[store] = { ...this.secrets[store], [name]: value };
    }
  }

  async dispatch(block: string) {
    const [call] = (await type(this.sandbox, block)).gh;
    const event = this.scenario.repository.branchEvent('workflow_dispatch');
    return this.run(event, 0, example(call[2]), fieldsOf(call));
  }
}

function expectValidRequest(call: string[]) {
  const path = call[3].replace(/environments\/\w+/, 'environments/{environment_name}');
  const body = {};
  for (const [key, text] of Object.entries(fieldsOf(call))) {
    set(body, key, /^(true|false)$/.test(text) ? text === 'true' : text);
  }
  expect(requestFault(`${call[2]} /${path}`, new URLSearchParams(), body)).toBeUndefined();
}

async function setUp(reader: Reader) {
  const { sandbox, scenario } = reader;
  const { take, unused } = commandsOf('set-up');
  const files = reader.source(`${IMAGE}:latest`);
  sandbox.write(files);
  scenario.repository.push(files);
  await type(
    sandbox,
    'git init -q -b main && git init -q --bare ~/origin',
    'git config user.name Alice && git config user.email alice@example.com',
    `git remote add origin https://github.com/acme/${sandbox.id} && git remote set-url --push origin ~/origin`,
    'git add . && git commit -qm "Add the shop"',
  );

  await type(sandbox, take('tazuna init'), take('tazuna rbac'));
  (await type(sandbox, take('gh api'))).gh.forEach(expectValidRequest);
  reader.kubeconfigFor = take('kubeconfig_for()');
  await reader.storeSecrets(take('gh secret set'));
  const planner = Buffer.from(reader.secrets.plan.PLAN_KUBECONFIG, 'base64').toString();
  expect(planner).not.toContain(sandbox.token);
  sandbox.write({ '../planner': planner });
  const write = ['--kubeconfig=../planner', '-n', sandbox.namespace, 'create', 'configmap', 'written'];
  const pushed = await type(sandbox, take('gh pr create'), take('gh pr merge'));
  expect(pushed.gh.map((call) => call[1])).toEqual(['create', 'merge']);
  const paths = (await type(sandbox, 'git diff --name-only main origin/deploy-with-tazuna')).stdout.trim().split('\n');
  const added = Object.fromEntries(paths.map((path) => [path, readFileSync(sandbox.path(path), 'utf8')]));
  reader.workflow = added['.github/workflows/tazuna.yml'];

  const { pull } = await reader.planAndMerge(added);

  expect(planComment(pull).body).toContain(`${IMAGE}:latest`);
  expect(scenario.statusOf(pull)).toMatchObject({ context: 'tazuna', state: 'success' });
  expect(await reader.running()).toEqual({ image: `${IMAGE}:latest`, replicas: 1 });
  expect((await sandbox.start('kubectl', write).done).stderr).toContain('may only make dry runs');
  expect(await sandbox.live(configMap('written'))).toBeUndefined();
  // The package's own tests cover installing it.
  expect(unused).toEqual([expect.stringMatching(/^npm install/)]);
}

/** Uses the README's workflow, which the set-up guide's environments and secrets must serve too. */
async function failAndRecover(reader: Reader) {
  const { sandbox, scenario } = reader;
  const { take, unused } = commandsOf('failed-deploy');
  reader.workflow = tokensOf('README.md').find(({ info }) => info === 'yaml')?.content ?? '';
  const onPullRequest = scenario.repository.branchEvent('pull_request');
  expect(stepFor(reader.workflow, onPullRequest, reader.secrets).inputs).toEqual({
    kubeconfig: reader.secrets.plan.PLAN_KUBECONFIG,
  });

  const failed = await reader.planAndMerge(reader.source('testbed/missing'), 1);
  expect(outcomeOf(failed.pull)).toMatch(/ErrImagePull|ImagePullBackOff/);
  await reader.dispatch(take('command=rollback'));
  expect(await reader.running()).toEqual({ image: `${IMAGE}:latest`, replicas: 1 });
  expect((await type(sandbox, take('tazuna history'))).stdout).toMatch(/rollback/i);

  const unrelated = await reader.planAndMerge({ 'README.md': 'The shop' });
  expect(unrelated.result.outputs.held).toBe('["app"]');
  const fixed = await reader.planAndMerge(reader.source(`${IMAGE}:fixed`));
  expect(fixed.result.outputs.held).toBe('[]');

  const refused = await reader.run(scenario.repository.push(reader.source(`${IMAGE}:fixed`, 2)), 1);
  const [, digest = ''] = /plan-digest[= ](\S*[0-9a-f]{8,})/.exec(refused.errors) ?? [];
  await reader.dispatch(take('plan-digest').replace('DIGEST', digest));
  expect(await reader.running()).toEqual({ image: `${IMAGE}:fixed`, replicas: 2 });
  expect(unused).toEqual([]);
}

async function buildThenDeploy(reader: Reader) {
  const { sandbox, scenario } = reader;
  const { repository } = scenario;
  const { take, unused } = commandsOf('build-then-deploy');
  reader.workflow = example('build-then-deploy.yml');

  const update = repository.open({ 'go.mod': 'new' }, { author: DEPENDABOT });
  await reader.run(repository.pullRequestEvent(update));
  expect(planComments(update)).toEqual([]);
  expect(scenario.statusOf(update)?.state).toBe('pending');
  expect((await type(sandbox, take('--add-label'))).gh.at(-1)).toContain('--add-label');
  await reader.run({ ...repository.pullRequestEvent(update, 'pull_request', 'labeled'), actor: 'alice' });
  expect(scenario.statusOf(update)?.state).toBe('success');
  const push = repository.merge(update, 'squash');
  await reader.run(push);
  expect(planComment(update).body).not.toContain(`${IMAGE}:${push.sha}`);
  expect((await reader.running()).image).toBe(`${IMAGE}:${push.sha}`);

  await reader.storeSecrets(take('--app dependabot'));
  const next = repository.open({ 'go.mod': 'newer' }, { author: DEPENDABOT });
  await reader.run(repository.pullRequestEvent(next));
  expect(planComment(next).body).toContain(`${IMAGE}:${next.testMerge}`);
  expect(unused).toEqual([]);
}

test('the guides lead from nothing to a merge, through a failed deploy, to an image built by CI', async ({
  sandbox,
}) => {
  const github = await GitHub.start({});
  onTestFinished(() => github.stop());
  const reader = new Reader(sandbox, new Scenario(sandbox, github));

  await setUp(reader);
  await failAndRecover(reader);
  await buildThenDeploy(reader);
});
