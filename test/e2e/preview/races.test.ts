// A pull request is reopened while the run for its close is still at work.
import { once } from 'es-toolkit';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { job } from '../../support/objects.ts';
import { app, inPreview, inputsOf, previewComment, projectFile, settings } from './project.ts';

const HOOK = job('bye', { annotations: { 'helm.sh/hook': 'pre-delete' } });
const LOCKING = /^(POST|PUT) .*leases/;
const DELETING = /^DELETE \/api\/v1\/namespaces\/[^/]+$/;
const WAITING = /^GET \/api\/v1\/namespaces\/[^/]+$/;

test.concurrent.for([
  { moment: 'takes the lock for its hooks', objects: [HOOK], match: LOCKING },
  { moment: 'deletes the namespace', objects: [], match: DELETING },
  { moment: 'waits for the namespace to go', objects: [], after: DELETING, match: WAITING },
])(
  'a deploy keeps its preview and its comment if it runs just before a removal $moment',
  async ({ objects, after, match }, { sandbox, onTestFinished }) => {
    const github = await GitHub.start(projectFile(sandbox));
    onTestFinished(() => github.stop());
    const { repository } = github;
    const run = async (event: WorkflowEvent, env = {}) => {
      const options = { inputs: inputsOf(sandbox), signal: new AbortController().signal, env };
      const { code, log } = await runWarmAction(sandbox, github, event, options);
      expect(code, log).toBe(0);
    };
    const pull = repository.open(app(settings('one'), ...objects));
    await run(repository.pullRequestEvent(pull));
    const reopen = once(() => {
      pull.state = 'OPEN';
      return run(repository.pullRequestEvent(pull, 'pull_request', 'reopened'));
    });
    const proxy = await sandbox.faultProxy();
    const interrupt = once(() => proxy.add({ match, times: 99, run: reopen }));
    if (after) proxy.add({ match: after, run: interrupt });
    else interrupt();

    pull.state = 'CLOSED';
    await run(repository.pullRequestEvent(pull, 'pull_request_target'), { KUBECONFIG: proxy.kubeconfig });

    expect([pull.state, (await inPreview(sandbox, 1, settings('')))?.data]).toEqual(['OPEN', { mode: 'one' }]);
    expect(previewComment(pull)).toContain('preview: healthy');
    expect(repository.deployments.map(({ statuses }) => statuses.at(-1)?.state)).toEqual(['inactive', 'success']);
  },
);
