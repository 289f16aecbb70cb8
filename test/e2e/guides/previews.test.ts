// Follows the guide to previews, with its file, its commands and its workflow.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { tokensOf } from '../../docs/pages.ts';
import { test } from '../../support/e2e.ts';
import { eventually } from '../../support/eventually.ts';
import type { WorkflowEvent } from '../../support/github/repository.ts';
import { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { object } from '../../support/objects.ts';
import { REPO_ROOT } from '../../support/tools.ts';
import { previewComment, previewsOf } from '../preview/project.ts';
import { commandsOf, type } from './terminal.ts';
import { DEPENDABOT, stepFor } from './workflow.ts';

test("the guide's identity deploys and removes a preview, but never takes production's host", async ({ sandbox }) => {
  const ownNames = (text: string) =>
    text
      .replaceAll('shop', sandbox.id)
      .replaceAll('dev.example', `${sandbox.id}.example`)
      .replace('[dev]', '[testbed]')
      // The environment, since all tests' repositories have one name.
      .replace(/(?<=-e |environment: |^ {4})preview\b/gm, sandbox.id);
  const notAwaited = { namespace: sandbox.namespace, annotations: { 'werf.io/track-termination-mode': 'NonBlocking' } };
  const ingress = (host: string) =>
    object('networking.k8s.io/v1', 'Ingress', 'web', notAwaited, { spec: { rules: [{ host }] } });
  const source = (host: string) => ({ 'app/web.yaml': JSON.stringify(ingress(host)) });
  const files = {
    'tazuna.yaml': ownNames(tokensOf('docs/guides/previews.md').find(({ info }) => info === 'yaml')?.content ?? ''),
    'app/kustomization.yaml': 'resources: [web.yaml]',
    ...source(`\${HOST}`),
  };
  const productionHost = `${sandbox.id}.example.com`;
  sandbox.write(files);
  await sandbox.api.apply(ingress(productionHost));
  const { take, unused } = commandsOf('previews');
  const follow = (...texts: string[]) =>
    type(sandbox, commandsOf('set-up').take('kubeconfig_for()'), ...texts.map((text) => ownNames(take(text))));

  const { stdout, gh } = await follow('tazuna plan', 'tazuna rbac', 'gh secret set');
  expect(stdout).toContain(`serves pr-1.${productionHost}`);
  const [, , name, , store, value] = gh[0];

  const github = await GitHub.start(files);
  onTestFinished(() => github.stop());
  const { repository } = github;
  const workflow = ownNames(readFileSync(join(REPO_ROOT, 'examples/workflows/preview.yml'), 'utf8'));
  const run = async (event: WorkflowEvent, code = 0) => {
    const step = stepFor(workflow, event, { [store]: { [name]: value } });
    const result = await runWarmAction(sandbox, github, event, { ...step, signal: new AbortController().signal });
    expect(result.code, result.log).toBe(code);
    return result;
  };
  const [pull, update] = [repository.open(source(productionHost)), repository.open({}, { author: DEPENDABOT })];
  for (const { labels } of [pull, update]) labels.push('preview');

  expect((await run(repository.pullRequestEvent(update))).summary).toContain('get no secrets');
  await run(repository.pullRequestEvent(pull), 1);
  expect(previewComment(pull)).toContain('may not list');
  expect([update.comments, await previewsOf(sandbox)]).toEqual([[], []]);

  await follow('clusterrolebinding');
  await eventually(
    'the binding to take effect',
    async () => {
      await run(repository.pullRequestEvent(pull), 1);
      return previewComment(pull).includes('serves');
    },
    120_000,
  );
  repository.addCommit(pull, source(`\${HOST}`));
  expect((await run(repository.pullRequestEvent(pull))).outputs['preview-url']).toBe(`https://pr-1.${productionHost}`);
  pull.state = 'CLOSED';
  await run(repository.pullRequestEvent(pull, 'pull_request_target'));
  expect([await previewsOf(sandbox), unused]).toEqual([[], []]);
});
