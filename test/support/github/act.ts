// Runs a workflow under act, with the built action as `./` and the GitHub stand-in as its API.
import { cpSync } from 'node:fs';
import type { Outcome } from '../program.ts';
import type { Sandbox } from '../sandbox.ts';
import { toolPath } from '../tools.ts';
import type { WorkflowEvent } from './repository.ts';
import { writeFiles } from './runner.ts';
import type { GitHub } from './server.ts';

/** act copies the working directory in place of running actions/checkout. `kubeconfig` is the secret KUBECONFIG. */
export function runAct(
  sandbox: Sandbox,
  github: GitHub,
  event: WorkflowEvent,
  { workflow, kubeconfig }: { workflow: string; kubeconfig: string },
): Promise<Outcome> {
  const { repository } = github;
  // Warm runs of other tests keep links to their job summaries there.
  const filter = (path: string) => !/\/summary-\d+$/.test(path);
  cpSync(sandbox.testbed.actionFolder, sandbox.dir, { recursive: true, filter });
  writeFiles(sandbox.dir, { ...repository.commitAt(event.sha).files, '.github/workflows/deploy.yml': workflow });
  writeFiles(sandbox.home, { 'event.json': JSON.stringify(event.payload) });
  const variables = {
    ...{ GITHUB_API_URL: github.apiUrl, GITHUB_GRAPHQL_URL: github.graphqlUrl },
    ...{ GITHUB_REPOSITORY: repository.fullName, GITHUB_REF: event.ref, SHA_REF: event.sha },
  };
  const args = [
    ...[event.name, '--eventpath', `${sandbox.home}/event.json`, '--platform', 'ubuntu-latest=-self-hosted'],
    ...['--action-offline-mode', '--no-cache-server', '--container-daemon-socket', '-'],
    ...['--secret', `GITHUB_TOKEN=${github.issueToken()}`, '--secret', `KUBECONFIG=${kubeconfig}`],
    ...Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
  ];
  const env = { ACT_DISABLE_VERSION_CHECK: '1', KUBECONFIG: undefined };
  return sandbox.start(toolPath('act'), args, { env }).done;
}
