// A merge that the action rolls out to three environments: `eu` follows `staging`, and `lab` runs beside them.
import { readFileSync } from 'node:fs';
import type { Loose } from '../../support/api.ts';
import type { Rule } from '../../support/fault-proxy.ts';
import { GitHub } from '../../support/github/server.ts';
import { runWarmAction } from '../../support/github/warm-runner.ts';
import { configMap, secret } from '../../support/objects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { Fleet, joinedKubeconfig } from '../fleet/fleet.ts';
import { pendingIn, type Scenario } from './job.ts';
import { addressOf, subjectOf } from './requests.ts';
import { isReady, recordIn } from './snapshot.ts';
import { api, key, map } from './sources.ts';

const ENVIRONMENTS = { staging: {}, eu: { after: ['staging'] }, lab: {} };
const NAMES = Object.keys(ENVIRONMENTS);
const MORE = { staging: [api('app:1')], eu: [key('new'), map('routes', 'new')] };

/** Holds the follower's first write of a run until its predecessor has been looked at. */
function watchFollower(sandbox: Sandbox, commit: string, early: string[]): Rule {
  const own = new RegExp(`${sandbox.unique('eu')}\\b|/(eu|key|routes)$`);
  return {
    match: (request) => !['read', 'watch'].includes(subjectOf(request)) && own.test(addressOf(request)),
    times: 1,
    async run() {
      const [head, workload] = await Promise.all([
        sandbox.api.get(secret('tazuna.project', {}, { namespace: sandbox.unique('staging') })),
        sandbox.live(MORE.staging[0]),
      ]);
      if (!workload || !isReady(workload)) early.push('eu before staging was ready');
      else if (!head || recordIn(head).green?.commit !== commit) early.push('eu before staging was recorded as green');
    },
  };
}

export const fleet: Scenario = {
  name: 'fleet',
  namespaces: NAMES,
  async arrange(sandbox) {
    const github = await GitHub.start({ 'README.md': 'A fleet' });
    const targets = new Fleet(sandbox, github);
    const { repository } = github;
    const pull = repository.open({ ...targets.project(ENVIRONMENTS), ...targets.release('new', MORE) });
    const review = await targets.passes(repository.pullRequestEvent(pull));
    const plansIn = ({ outputs }: Loose): Loose[] =>
      JSON.parse(readFileSync(outputs['plan-file'], 'utf8')).targets.map(({ plan }: Loose) => plan);
    const push = repository.merge(pull);
    const objects = [...NAMES.map((name) => configMap(name, { version: 'new' })), ...Object.values(MORE).flat()];
    return {
      async run({ env, signal }) {
        const text = readFileSync(env.KUBECONFIG, 'utf8');
        const kubeconfig = joinedKubeconfig(Object.fromEntries(NAMES.map((name) => [name, text])));
        const inputs = { environments: '*', timeout: '3m', kubeconfig };
        const { code, log, outputs, summary } = await runWarmAction(sandbox, github, push, { inputs, env, signal });
        const published = JSON.stringify([outputs, summary, pull.comments, repository.statuses]);
        return { green: code === 0, killed: code === null, output: `${log}\n${published}` };
      },
      reviewed: plansIn(review).flatMap(({ manifests }) => manifests),
      reviewOutput: JSON.stringify([review, plansIn(review)]),
      commit: push.sha,
      wanted: objects.map((object) => sandbox.placed(object)),
      pending: async () => plansIn(await targets.passes(push, { command: 'plan' })).flatMap(pendingIn),
      watchOrder: (early) => [watchFollower(sandbox, push.sha, early)],
      stop: () => github.stop(),
    };
  },
};
