import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import { runAct } from '../../support/github/act.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import { runAction, startAction } from '../../support/github/runner.ts';
import { GitHub } from '../../support/github/server.ts';
import { configMap, deployment } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { REPO_ROOT } from '../../support/tools.ts';
import { app, inPreview, inputsOf, previewComment, previewsOf, projectFile, settings } from './project.ts';

const URL_TEMPLATE = 'https://{{ .Preview }}.dev.example.com';

async function start(sandbox: Sandbox, preview: object) {
  const github = await GitHub.start({ ...projectFile(sandbox, preview), ...app(settings('main')) });
  const inputs = inputsOf(sandbox);
  const run = async (event: WorkflowEvent, code = 0) => {
    const result = await runAction(sandbox, github, event, { inputs });
    expect(result.code, result.log).toBe(code);
    return result;
  };
  return { github, repository: github.repository, inputs, run };
}

test.concurrent('a pull request has one comment, and its preview follows its label, commits and close', async ({
  sandbox,
  onTestFinished,
}) => {
  const preview = { label: 'preview', url: URL_TEMPLATE, max: 1 };
  const { github, repository, inputs, run } = await start(sandbox, preview);
  onTestFinished(() => github.stop());
  const [pull, second] = [repository.open(app(settings('one'))), repository.open(app(settings('second')))];
  const fork = repository.open(app(settings('fork')), { fork: true, author: 'mallory' });
  expect((await run(repository.pullRequestEvent(pull))).log).toContain('lacks the label "preview"');
  for (const each of [pull, second, fork]) each.labels.push('Preview');
  expect((await run(repository.pullRequestEvent(fork))).log).toContain('fork');
  expect([await sandbox.writes(), pull.comments]).toEqual([[], []]);

  const first = repository.pullRequestEvent(pull, 'pull_request', 'labeled');
  expect((await run(first)).outputs).toMatchObject({
    'preview-namespace': sandbox.unique('pr-1'),
    'preview-url': 'https://pr-1.dev.example.com',
  });
  for (const words of ['<https://pr-1.dev.example.com/>', pull.head, 'Health:** healthy'])
    expect(previewComment(pull)).toContain(words);
  await run(repository.pullRequestEvent(second), 1);
  expect(previewComment(second)).toMatch(/no room for another preview.*pr-1/);

  repository.addCommit(
    pull,
    app(settings('two'), deployment('web', { image: 'testbed/crash', logs: ['no DATABASE_URL is set'] })),
  );
  await run(repository.pullRequestEvent(pull), 1);
  expect(previewComment(pull)).toMatch(/Health:\*\* failed.*no DATABASE_URL is set/s);
  expect((await run(first)).log).toContain('has moved on');
  expect((await inPreview(sandbox, 1, settings(''))).data).toEqual({ mode: 'two' });

  repository.addCommit(pull, {
    ...projectFile(sandbox, preview, {}, sandbox.unique('new')),
    ...app(settings('three')),
  });
  await run(repository.pullRequestEvent(pull));
  expect(await previewsOf(sandbox)).toEqual(['new-pr-1']);
  expect(previewComment(pull)).toContain(sandbox.unique('new-pr-1'));

  repository.addCommit(pull, { 'tazuna.yaml': '{{ broken' });
  await run(repository.pullRequestEvent(pull), 1);
  expect(previewComment(pull)).toContain('is never closed');
  pull.labels = [];
  await run(repository.pullRequestEvent(pull, 'pull_request', 'unlabeled'));
  expect(await previewsOf(sandbox)).toEqual([]);
  expect(previewComment(pull)).toMatch(/preview: removed.*lacks the label/s);
  expect(repository.deployments.map(({ statuses }) => statuses.map(({ state }) => state).join())).toEqual([
    'success,inactive',
    'failure,inactive',
    'success,inactive',
  ]);

  // The close comes during the deploy, and its own event is lost.
  repository.addCommit(second, app(settings('gated'), deployment('web', { image: 'testbed/gated:go' })));
  const event = repository.pullRequestEvent(second);
  const { done } = startAction(sandbox, github, event, { inputs });
  await eventually('the deploy to begin', () => inPreview(sandbox, 2, deployment('web')), 120_000);
  second.state = 'CLOSED';
  await sandbox.api.apply(configMap('go', {}, { namespace: sandbox.unique('pr-2') }));
  expect(await done).toMatchObject({ code: 0 });
  expect(previewComment(second)).toMatch(/preview: removed.*is closed/s);
  await run(event);
  expect(await previewsOf(sandbox)).toEqual([]);
});

test.concurrent('a sweep removes nothing if GitHub or the cluster cannot say, and otherwise goes by ttl', async ({
  sandbox,
  onTestFinished,
}) => {
  const { github, repository, inputs, run } = await start(sandbox, { ttl: '72h' });
  onTestFinished(() => github.stop());
  const [closed, open] = [repository.open(app(settings('one'))), repository.open(app(settings('two')))];
  // This pull request renames both the file and the project.
  const renamed = projectFile(sandbox, {}, {}, sandbox.unique('new'))['tazuna.yaml'] as string;
  repository.addCommit(closed, { 'tazuna.yaml': null, 'moved.yaml': renamed });
  await runAction(sandbox, github, repository.pullRequestEvent(closed), { inputs: { ...inputs, file: 'moved.yaml' } });
  await run(repository.pullRequestEvent(open));
  closed.state = 'CLOSED';

  const fault = {
    match: /query PullRequest/,
    times: 99,
    response: () => ({ status: 403, body: { message: 'Forbidden' } }),
  };
  github.faults.push(fault);
  await run(repository.branchEvent('schedule'), 1);
  fault.times = 0;
  const proxy = await sandbox.faultProxy();
  proxy.add({ match: /^GET \/api\/v1\/namespaces\?/, times: 99, fault: { status: 403 } });
  const blind = await runAction(sandbox, github, repository.branchEvent('schedule'), {
    inputs,
    env: { KUBECONFIG: proxy.kubeconfig },
  });
  expect([blind.code, await previewsOf(sandbox)]).toEqual([1, ['new-pr-1', 'pr-2']]);

  await run(repository.branchEvent('schedule'));
  expect(await previewsOf(sandbox)).toEqual(['pr-2']);
  expect(previewComment(closed)).toContain('preview: removed');
  repository.push(projectFile(sandbox, { ttl: '1s' }));
  await run(repository.branchEvent('workflow_dispatch'));
  expect(await previewsOf(sandbox)).toEqual([]);
  expect(previewComment(open)).toContain('outlived its ttl');
});

test('the example workflow opens, updates and closes a preview under act', async ({ sandbox }) => {
  const { github, repository } = await start(sandbox, { url: URL_TEMPLATE });
  onTestFinished(() => github.stop());
  const workflow = readFileSync(join(REPO_ROOT, 'examples/workflows/preview.yml'), 'utf8')
    .replaceAll('PREVIEW_KUBECONFIG', 'KUBECONFIG')
    // act does not know this key yet.
    .replaceAll('      deployment: false\n', '')
    .replaceAll('org/tazuna-action@v1', './')
    .replaceAll('environment: preview', `environment: ${sandbox.id}`);
  const act = async (event: WorkflowEvent) => {
    const { code, output } = await runAct(sandbox, github, event, {
      workflow,
      kubeconfig: readFileSync(sandbox.kubeconfig, 'utf8'),
    });
    expect(code, output).toBe(0);
  };
  const mode = async () => (await inPreview(sandbox, 1, settings('')))?.data.mode;

  const pull = repository.open(app(settings('one')));
  await act(repository.pullRequestEvent(pull, 'pull_request', 'opened'));
  expect([await mode(), previewComment(pull)]).toEqual([
    'one',
    expect.stringContaining('https://pr-1.dev.example.com'),
  ]);
  repository.addCommit(pull, app(settings('two')));
  await act(repository.pullRequestEvent(pull));
  expect([await mode(), previewComment(pull)]).toEqual(['two', expect.stringContaining(pull.head)]);
  pull.state = 'CLOSED';
  await act(repository.pullRequestEvent(pull, 'pull_request_target'));
  expect([await previewsOf(sandbox), previewComment(pull)]).toEqual([[], expect.stringContaining('preview: removed')]);
  expect(repository.deployments).toMatchObject([{ transient: true }, { transient: true, sha: pull.head }]);
  expect(github.violations).toEqual([]);
});
