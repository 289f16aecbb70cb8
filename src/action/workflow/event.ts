// What the runner says about this run and the event behind it.
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { TazunaError } from '../../base/errors.ts';

const payloadSchema = z.object({
  action: z.string().nullish(),
  deleted: z.boolean().optional(),
  commits: z.array(z.object({ id: z.string() })).nullish(),
  repository: z.object({ default_branch: z.string().optional() }).optional(),
  merge_group: z.object({ base_ref: z.string(), head_ref: z.string() }).optional(),
  pull_request: z
    .object({
      number: z.number(),
      state: z.string().optional(),
      merged: z.boolean().nullish(),
      merged_at: z.string().nullish(),
      user: z.object({ login: z.string() }).nullish(),
      head: z.object({ sha: z.string(), repo: z.object({ full_name: z.string() }).nullish() }),
      base: z.object({ ref: z.string() }),
    })
    .optional(),
});

interface EventPullRequest {
  number: number;
  head: string;
  state: 'open' | 'closed' | 'merged';
  /** Whether the event added the head commit, so that no earlier run has planned it. */
  isNewHead: boolean;
  fromFork: boolean;
  /** True for forks and Dependabot, whose runs get no secrets and, by default, a read-only token. */
  restricted: boolean;
}

export interface WorkflowRun {
  event: string;
  owner: string;
  repo: string;
  commit: string;
  /** The branch that is pushed or that would be merged into. Absent for a tag. */
  branch?: string;
  defaultBranch?: string;
  branchDeleted: boolean;
  /** The commits of a push. */
  pushed: string[];
  pullRequest?: EventPullRequest;
  /** In a merge queue: the pull request that this group ends with. */
  queued?: number;
  /** Who started this attempt. */
  actor: string;
  id: number;
  url: string;
  apiUrl: string;
  graphqlUrl: string;
  /** The workflow, job and step. */
  step: string[];
}

const DEPENDABOT = 'dependabot[bot]';

function pullRequestOf(payload: z.output<typeof payloadSchema>, env: NodeJS.ProcessEnv): EventPullRequest | undefined {
  const pull = payload.pull_request;
  if (!pull) return undefined;
  const fromFork = pull.head.repo?.full_name.toLowerCase() !== env.GITHUB_REPOSITORY?.toLowerCase();
  const unmerged = pull.state === 'closed' ? 'closed' : 'open';
  return {
    number: pull.number,
    head: pull.head.sha,
    state: pull.merged || pull.merged_at ? 'merged' : unmerged,
    isNewHead: ['opened', 'reopened', 'synchronize'].includes(payload.action ?? ''),
    fromFork,
    restricted: fromFork || [pull.user?.login, env.GITHUB_ACTOR].includes(DEPENDABOT),
  };
}

export function readWorkflowRun(env: NodeJS.ProcessEnv): WorkflowRun {
  const required = (name: string): string => {
    const value = env[name];
    if (value) return value;
    throw new TazunaError('usage', `${name} is not set.`, {
      remedy: 'Run this in a GitHub workflow. Anywhere else, run dist/tazuna.js.',
    });
  };
  const repository = required('GITHUB_REPOSITORY');
  const [owner = '', repo = ''] = repository.split('/');
  const payload = payloadSchema.parse(JSON.parse(readFileSync(required('GITHUB_EVENT_PATH'), 'utf8')));
  const { pull_request: pull, merge_group: group } = payload;
  const id = Number(env.GITHUB_RUN_ID ?? 0);
  const apiUrl = (env.GITHUB_API_URL || 'https://api.github.com').replace(/\/$/, '');
  const queued = /\/pr-(\d+)-[0-9a-f]+$/.exec(group?.head_ref ?? '')?.[1];

  return {
    event: required('GITHUB_EVENT_NAME'),
    owner,
    repo,
    commit: required('GITHUB_SHA'),
    branch: pull?.base.ref ?? /^refs\/heads\/(.+)/.exec(group?.base_ref ?? env.GITHUB_REF ?? '')?.[1],
    defaultBranch: payload.repository?.default_branch,
    branchDeleted: payload.deleted ?? false,
    pushed: payload.commits?.map((commit) => commit.id) ?? [],
    pullRequest: pullRequestOf(payload, env),
    queued: queued ? Number(queued) : undefined,
    actor: env.GITHUB_TRIGGERING_ACTOR || required('GITHUB_ACTOR'),
    id,
    url: `${env.GITHUB_SERVER_URL || 'https://github.com'}/${repository}/actions/runs/${id}`,
    apiUrl,
    graphqlUrl: env.GITHUB_GRAPHQL_URL || `${apiUrl.replace(/\/v3$/, '')}/graphql`,
    step: [env.GITHUB_WORKFLOW ?? '', env.GITHUB_JOB ?? '', env.GITHUB_ACTION ?? ''],
  };
}

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}
