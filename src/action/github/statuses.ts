import { randomUUID } from 'node:crypto';
import type { GitHubClient, Purpose } from './client.ts';

const DESCRIPTION_LIMIT = 140;
const DEPLOYING: Purpose = { to: 'record the deployment', permission: 'deployments: write' };

interface Status<State> {
  state: State;
  description: string;
}

type NewDeployment = Record<'sha' | 'environment' | 'task' | 'description', string> & { transient?: true };

export type CommitStatus = Status<'success' | 'pending' | 'failure'>;
export type DeploymentStatus = Status<'in_progress' | 'success' | 'failure' | 'error' | 'inactive'>;

/** One short line. GitHub rejects characters beyond the Basic Multilingual Plane here. */
function describe(text: string): string {
  const line = text.replace(/\s+/g, ' ').replace(/[\u{10000}-\u{10FFFF}]/gu, '?');
  return line.length > DESCRIPTION_LIMIT ? `${line.slice(0, DESCRIPTION_LIMIT - 3)}...` : line;
}

export async function setCommitStatus(
  github: GitHubClient,
  where: { sha: string; context: string; target_url: string },
  { state, description }: CommitStatus,
): Promise<void> {
  await github.call({ to: 'set the commit status', permission: 'statuses: write' }, ({ rest }) =>
    rest.repos.createCommitStatus({ ...github.repository, ...where, state, description: describe(description) }),
  );
}

/** Returns its ID. */
export function createDeployment(
  github: GitHubClient,
  { sha, environment, task, description, transient }: NewDeployment,
): Promise<number> {
  const attempt = randomUUID();
  const findOwn = async (): Promise<number | undefined> => {
    const { data } = await github.call(DEPLOYING, ({ rest }) =>
      rest.repos.listDeployments({ ...github.repository, sha, environment }),
    );
    return data.find(({ payload }) => JSON.stringify(payload).includes(attempt))?.id;
  };
  return github.call(
    DEPLOYING,
    async ({ rest }) => {
      const { data } = await rest.repos.createDeployment({
        ...github.repository,
        ref: sha,
        environment,
        task,
        description: describe(description),
        payload: { attempt },
        ...(transient && { transient_environment: true, production_environment: false }),
        // Otherwise GitHub may merge the default branch into the commit, or wait for this very job's check.
        auto_merge: false,
        required_contexts: [],
      });
      if ('id' in data) return data.id;
      throw new Error(data.message);
    },
    findOwn,
  );
}

export async function setDeploymentStatus(
  github: GitHubClient,
  where: { deployment_id: number; log_url: string; environment_url?: string },
  { state, description }: DeploymentStatus,
): Promise<void> {
  await github.call(DEPLOYING, ({ rest }) =>
    rest.repos.createDeploymentStatus({ ...github.repository, ...where, state, description: describe(description) }),
  );
}
