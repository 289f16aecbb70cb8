// Ten pull requests whose events are dropped, delayed and killed. A sweep must leave exactly the open ones' previews.
import pLimit from 'p-limit';
import { expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import type { PullRequest, WorkflowEvent } from '../../support/github/repository.ts';
import { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { Random } from '../differential/random.ts';
import { seedsToRun } from '../differential/seeds.ts';
import { app, inPreview, inputsOf, previewsOf, projectFile, settings } from './project.ts';

const SOAK_SEEDS = process.env.TAZUNA_SOAK === '1' ? '1-25' : undefined;
const SEEDS = seedsToRun({ TAZUNA_SEEDS: process.env.TAZUNA_SEEDS ?? SOAK_SEEDS }, [1]);
const ENDINGS = [
  'stays open',
  'stays open',
  'closed',
  'closed',
  'merged',
  'merged',
  'unlabelled',
  'broken and closed',
  'reopened',
  'closed',
] as const;
const FATES = ['runs', 'dropped', 'late', 'killed'] as const;
const AT_ONCE = 3;

test.for(SEEDS)(
  'seed %i: a sweep leaves exactly the previews of open pull requests',
  async (seed, { sandbox, onTestFinished }) => {
    const github = await GitHub.start({ ...projectFile(sandbox, { label: 'preview' }), ...app(settings('main')) });
    onTestFinished(() => github.stop());
    const { repository } = github;
    const inputs = inputsOf(sandbox);
    const history: string[] = [];
    const late: WorkflowEvent[] = [];
    const run = (event: WorkflowEvent, signal = new AbortController().signal, env = {}) =>
      runWarmAction(sandbox, github, event, { inputs, signal, env });
    const succeed = async (event: WorkflowEvent) => {
      const { code, log } = await run(event);
      expect(code, `${history.join('\n')}\n${log}`).toBe(0);
    };

    /** Kills the run at a write, before or after the server has acted on it. */
    const kill = async (event: WorkflowEvent, random: Random) => {
      const [proxy, controller] = [await sandbox.faultProxy(), new AbortController()];
      const skip = event.payload.action === 'opened' ? random.pick([0, 1, 2, 3, 5, 7]) : random.pick([0, 0, 2]);
      const isDelete = event.name === 'pull_request_target';
      const fault = random.pick(['reset', 'lose-answer']);
      proxy.add({ match: ({ write }) => write, skip: isDelete ? 0 : skip, run: () => controller.abort(), fault });
      await run(event, controller.signal, { KUBECONFIG: proxy.kubeconfig });
    };

    const live = async (pull: PullRequest, ending: (typeof ENDINGS)[number]) => {
      const random = new Random(`${seed} ${pull.number}`);
      const deliver = async (name: string, action: string, fate = random.pick(FATES)) => {
        const event = repository.pullRequestEvent(pull, name, action);
        history.push(`#${pull.number} ${action}: ${fate}`);
        if (fate === 'runs') await succeed(event);
        if (fate === 'late') late.push(event);
        if (fate === 'killed') await kill(event, random);
      };
      await deliver('pull_request', 'opened', random.pick(['runs', 'runs', 'killed', 'late']));
      repository.addCommit(pull, app(settings(`last-${pull.number}`)));
      if (ending === 'stays open') return deliver('pull_request', 'synchronize', random.pick(['runs', 'late']));
      if (ending === 'broken and closed') repository.addCommit(pull, { 'tazuna.yaml': '{{ broken' });
      else await deliver('pull_request', 'synchronize');
      if (ending === 'unlabelled') pull.labels = [];
      else if (ending === 'merged') repository.merge(pull);
      else pull.state = 'CLOSED';
      const [name, action] = [
        ending === 'broken and closed' ? 'pull_request' : 'pull_request_target',
        ending === 'unlabelled' ? 'unlabeled' : 'closed',
      ];
      await deliver(name, action, random.pick(['runs', 'dropped', 'dropped', 'killed', 'killed', 'late']));
      if (ending !== 'reopened') return;
      pull.state = 'OPEN';
      repository.addCommit(pull, app(settings(`last-${pull.number}`)));
      await deliver('pull_request', 'synchronize', 'runs');
    };

    const random = new Random(String(seed));
    const lives = random.shuffle(ENDINGS).map((ending) => {
      const pull = repository.open(app(settings('first')));
      pull.labels.push('preview');
      return { pull, ending };
    });
    const limit = pLimit(AT_ONCE);
    await limit.map(lives, ({ pull, ending }) => live(pull, ending));
    await limit.map(random.shuffle(late), succeed);
    history.push(`before the sweep: ${await previewsOf(sandbox)}`);
    await succeed(repository.branchEvent('schedule'));
    if (process.env.TAZUNA_SHOW_HISTORY) console.log(history.join('\n'));

    const open = lives.map(({ pull }) => pull).filter(({ state, labels }) => state === 'OPEN' && labels.length > 0);
    expect(await previewsOf(sandbox), history.join('\n')).toEqual(open.map(({ number }) => `pr-${number}`).sort());
    for (const { number, head, comments } of open) {
      expect((await inPreview(sandbox, number, settings(''))).data).toEqual({ mode: `last-${number}` });
      expect(comments.map(({ body }) => body.includes(head) && body.includes('preview: healthy'))).toEqual([true]);
    }
    const others = lives.map(({ pull }) => pull).filter((pull) => !open.includes(pull));
    const headings = others.flatMap(({ comments }) =>
      comments.map(({ body }) => /preview: (.*)/.exec(body.split('\n')[1] ?? '')?.[1]),
    );
    expect(
      headings.filter((heading) => heading !== 'removed' && heading !== 'ended'),
      history.join('\n'),
    ).toEqual([]);
    const active = repository.deployments.filter(({ statuses }) => statuses.at(-1)?.state !== 'inactive');
    expect(active.map(({ sha }) => sha).sort(), history.join('\n')).toEqual(open.map(({ head }) => head).sort());
    const outside = (await sandbox.writes()).filter(({ namespace, name }) => !/-pr-\d+$/.test(namespace || name || ''));
    expect(outside).toEqual([]);
  },
);
