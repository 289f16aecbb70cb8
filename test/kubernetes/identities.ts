// The three identities that `tazuna rbac` prints.
import { expect } from 'vitest';
import { flagsFor, inPreview, previewsOf, projectFile, settings } from '../e2e/preview/project.ts';
import { Api } from '../support/api.ts';
import { eventually } from '../support/eventually.ts';
import { configMap, deployment, job, namespace } from '../support/objects.ts';
import type { Sandbox } from '../support/sandbox.ts';

const PREVIEWER = ['--preview', '-e', 'preview'];

function manifests(sandbox: Sandbox, mode: string): unknown[] {
  const hook = job('migrate', { annotations: { 'helm.sh/hook': 'pre-install' } });
  return [sandbox.chart('web', [settings(mode), deployment('web'), hook])];
}

/** Applies what `rbac` prints, and returns the means to act as its service account. */
async function install(sandbox: Sandbox, flags: string[], home: string, account: string) {
  await sandbox.kubectl(['apply', '--namespace=', '-f', '-'], (await sandbox.succeed(['rbac', ...flags])).stdout);
  const { token } = await sandbox.api.serviceAccount(home, account);
  const env = { KUBECONFIG: sandbox.writeKubeconfig({ user: { token } }), TAZUNA_DESTROY_EXECUTABLE: 'true' };
  /** The server's refusal, or `allowed`. */
  const answerTo = (request: (api: Api) => Promise<unknown>): Promise<string> => {
    const api = new Api(sandbox.testbed, token);
    return request(api)
      .then(() => 'allowed')
      .catch(String)
      .finally(() => api.close());
  };
  await eventually('the role to take effect', async () => {
    return (await answerTo((api) => api.get(namespace('kube-system')))) === 'allowed';
  });
  return { env, answerTo };
}

export async function deployerDeploys(sandbox: Sandbox): Promise<void> {
  sandbox.project({ manifests: manifests(sandbox, 'one') });
  const { env } = await install(sandbox, ['--deployer'], sandbox.stateNamespace, 'tazuna-deployer');

  await sandbox.succeed(['apply'], { env });
  expect((await sandbox.live(settings(''))).data).toEqual({ mode: 'one' });
  await sandbox.succeed(['destroy', '--force'], { env });
  expect(await sandbox.live(settings(''))).toBeUndefined();
}

export async function plannerOnlyPlans(sandbox: Sandbox): Promise<void> {
  sandbox.project({ manifests: manifests(sandbox, 'one') });
  await sandbox.succeed(['apply']);
  sandbox.project({ manifests: manifests(sandbox, 'two') });
  const { env, answerTo } = await install(sandbox, [], sandbox.stateNamespace, 'tazuna-planner');
  await eventually('the policy to take effect', async () => {
    return (await answerTo((api) => api.apply(sandbox.placed(configMap('probe'))))).includes('may only make dry runs');
  });

  const plan = await sandbox.succeed(['plan', '-o', 'json'], { env });
  expect(plan.json.summary.update).toBe(1);
  expect(plan.output).not.toMatch(/forbidden|may not|approximate/i);
  expect((await sandbox.tazuna(['apply'], { env })).code).toBe(1);
  expect((await sandbox.live(settings(''))).data).toEqual({ mode: 'one' });
}

export async function previewerIsConfined(sandbox: Sandbox): Promise<void> {
  sandbox.write(projectFile(sandbox, {}, { manifests: manifests(sandbox, 'one') }));
  const { env, answerTo } = await install(sandbox, PREVIEWER, sandbox.unique('previewer'), 'tazuna-previewer');
  const create = (body: unknown) => answerTo((api) => api.request('POST', '/api/v1/namespaces?dryRun=All', body));
  const unprotected = namespace(sandbox.unique('pr-2'), { labels: { 'tazuna.pepabo.com/preview': 'pr-2' } });
  await eventually('the policies to take effect', async () => {
    const [foreign, unsafe] = [await create(namespace(sandbox.unique('other'))), await create(unprotected)];
    return foreign.includes('may only create') && unsafe.includes('Pod Security');
  });

  await sandbox.succeed(['apply', ...flagsFor(1)], { env });
  expect((await inPreview(sandbox, 1, settings(''))).data).toEqual({ mode: 'one' });
  expect(await answerTo((api) => api.delete(namespace(sandbox.namespace)))).toContain('may only create');
  await sandbox.succeed(['destroy', ...flagsFor(1), '--force'], { env });
  expect(await previewsOf(sandbox)).toEqual([]);
}

export async function confinedIdentitiesAreRefused(sandbox: Sandbox): Promise<void> {
  sandbox.write(projectFile(sandbox, {}, { manifests: manifests(sandbox, 'one') }));
  const previewer = await sandbox.tazuna(['rbac', ...PREVIEWER]);
  sandbox.project({ manifests: manifests(sandbox, 'one') });
  const planner = await sandbox.tazuna(['rbac']);

  for (const { code, stdout, stderr } of [previewer, planner])
    expect([code, stdout, stderr]).toEqual([1, '', expect.stringContaining('Use Kubernetes 1.30 or later')]);
}
