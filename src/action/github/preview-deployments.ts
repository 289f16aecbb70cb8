// Transient deployments. All previews share one GitHub environment, since a workflow's token cannot delete one.
import type { GitHubClient, Purpose } from './client.ts';
import { setDeploymentStatus } from './statuses.ts';

const RETIRING: Purpose = { to: "mark the preview's deployments as inactive", permission: 'deployments: write' };

/** What tells one preview's deployments from another's. */
export function previewTask(namespace: string): string {
  return `deploy:preview:${namespace}`;
}

/**
 * GitHub never makes a transient deployment inactive by itself. Those older than an inactive one are inactive already,
 * because this goes from the oldest to the newest. With `before`, only deployments older than that one are affected.
 */
export async function retireDeployments(
  github: GitHubClient,
  { namespace, before = Number.POSITIVE_INFINITY, logUrl }: { namespace: string; before?: number; logUrl: string },
  description: string,
): Promise<void> {
  const { repository } = github;
  const task = previewTask(namespace);
  const { data } = await github.call(RETIRING, ({ rest }) =>
    rest.repos.listDeployments({ ...repository, task, per_page: 100 }),
  );
  const active: number[] = [];
  for (const { id } of data.filter((each) => each.id < before).toSorted((a, b) => b.id - a.id)) {
    const latest = await github.call(RETIRING, ({ rest }) =>
      rest.repos.listDeploymentStatuses({ ...repository, deployment_id: id, per_page: 1 }),
    );
    if (latest.data[0]?.state === 'inactive') break;
    active.unshift(id);
  }
  for (const id of active)
    await setDeploymentStatus(github, { deployment_id: id, log_url: logUrl }, { state: 'inactive', description });
}
