import { describe, expect } from 'vitest';
import { test } from '../../support/e2e.ts';
import { claim, configMap, crd, job, namespace, object } from '../../support/objects.ts';
import { actionsIn, apply, notesIn, SYNC, source, writesOutsideState } from '../engine/plans.ts';

const hook = (events, policy?: string) => ({
  annotations: { 'helm.sh/hook': events, ...(policy !== undefined && { 'helm.sh/hook-delete-policy': policy }) },
});
const EARLY = 'pre-install,pre-upgrade';
const DESTROY = { env: { TAZUNA_DESTROY_EXECUTABLE: 'true' } };

/** Runs a command, and checks that its DELETE requests are those that its plan lists. Returns their names. */
async function audited(sandbox, args, { code = 0, failing = [] as string[] } = {}) {
  const before = (await writesOutsideState(sandbox)).length;
  const { json, ...result } = await sandbox.tazuna(args, DESTROY);
  expect(result.code, result.output).toBe(code);
  const requests = (await writesOutsideState(sandbox))
    .slice(before)
    .filter(({ name = '' }) => !name.startsWith('sh.helm.release.'));
  const deleted = [...new Set(requests.filter(({ verb }) => verb === 'delete').map(({ name }) => name))].sort();
  const listed = json.plan.manifests
    .flatMap(({ deletions = [] }) => deletions)
    .filter(({ name, causes }) => failing.includes(name) || causes.some((cause) => cause !== 'failed'))
    .map(({ name }) => name);
  if (code === 0) expect(deleted).toEqual([...new Set(listed)].sort());
  else expect(listed).toEqual(expect.arrayContaining(deleted));
  return { deleted, requests, json };
}

describe.concurrent('deletions', () => {
  test('every DELETE of an install, an upgrade and an uninstall is in the plan', async ({ sandbox }) => {
    const widgets = crd(`${sandbox.unique('hooks')}.example.com`, 'Widget');
    const scratch = sandbox.unique('scratch');
    const home = sandbox.unique('home');
    const flux = 'kustomize.toolkit.fluxcd.io/prune';
    const lasting = [
      { ...widgets, metadata: { ...widgets.metadata, ...hook(EARLY, 'before-hook-creation,hook-succeeded') } },
      namespace(home, hook(EARLY, 'before-hook-creation,hook-succeeded')),
      configMap('resident', {}, { namespace: home }),
      namespace(scratch, hook('pre-install', 'hook-succeeded')),
      configMap('visitor', {}, { namespace: scratch, ...hook('post-install', 'hook-succeeded') }),
      configMap('anew', {}, hook(EARLY)),
      configMap('twice', {}, hook('pre-install,post-install')),
      configMap('never', {}, hook(EARLY, 'never')),
      configMap('unknown-event', {}, hook('pre-install,crd-install')),
      configMap('if-failed', {}, hook(EARLY, 'hook-failed')),
      configMap('farewell', {}, { annotations: { 'werf.io/deploy-on': 'pre-delete' } }),
      configMap('other-policy', {}, { annotations: { 'helm.sh/resource-policy': 'delete' } }),
    ];
    const dropped = [
      configMap('pruned'),
      configMap('flux', {}, { labels: { [flux]: 'Disabled' } }),
      configMap('argo', {}, { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=confirm' } }),
      configMap('marked-live'),
    ];
    sandbox.project({ manifests: [sandbox.chart('app', [...lasting, ...dropped])] });
    const install = await audited(sandbox, ['apply', ...SYNC]);
    expect(install.deleted).toEqual([scratch, 'twice', 'visitor'].sort());
    expect(notesIn(install.json.plan)).toContain('It is deleted after it has succeeded.');
    expect(notesIn(install.json.plan)).toContain('Helm skips an object with helm.sh/hook: "pre-install,crd-install"');

    await sandbox.kubectl(['label', 'configmap', 'marked-live', `${flux}=disabled`, '-n', sandbox.namespace]);
    await sandbox.kubectl(['label', 'configmap', 'flux', `${flux}-`, '-n', sandbox.namespace]);
    sandbox.project({ manifests: [sandbox.chart('app', lasting)] });
    const upgrade = await audited(sandbox, ['apply', ...SYNC]);
    expect(upgrade.deleted).toEqual(['anew', 'pruned']);
    expect(notesIn(upgrade.json.plan)).toMatch(/updated and not recreated, because it holds ConfigMap \S*resident/);

    expect((await audited(sandbox, ['destroy', '--force', '-o', 'json'])).deleted).toEqual(['farewell', 'resident']);
  });

  test('hooks run by name, and a failure cleans up those that succeeded before it', async ({ sandbox }) => {
    const cleaned = hook(EARLY, 'hook-succeeded,hook-failed');
    source(sandbox, [
      configMap('d-not-reached', {}, cleaned),
      job('c-fails', { ...cleaned, image: 'testbed/crash' }),
      configMap('b-settings', {}, hook(EARLY)),
      job('a-first', { ...cleaned, podSpec: { serviceAccountName: 'z-account' } }),
      object('v1', 'ServiceAccount', 'z-account', cleaned),
    ]);

    const { deleted, requests } = await audited(sandbox, ['apply', ...SYNC], { code: 1, failing: ['c-fails'] });

    const written = requests.filter(({ verb }) => verb === 'patch').map(({ name }) => name);
    expect(written).toEqual(['z-account', 'a-first', 'b-settings', 'c-fails']);
    expect(deleted).toEqual(['a-first', 'c-fails', 'z-account']);
  });

  test('a delete policy loses no data that the gate has not seen', async ({ sandbox }) => {
    const cleaned = hook(EARLY, 'hook-succeeded');
    const [existing, late] = [claim('existing', cleaned), claim('late', cleaned)];
    const bound = claim('bound', cleaned);
    bound.spec.volumeName = 'someones-volume';
    await sandbox.api.apply(sandbox.placed(existing));
    source(sandbox, [existing, bound]);
    const refused = await audited(sandbox, ['apply', ...SYNC], { code: 1 });
    expect([refused.json.error.code, refused.requests]).toEqual(['destructive', []]);
    expect(refused.json.error.problems).toMatchObject([{ message: expect.stringContaining('bound') }]);

    source(sandbox, [existing, job('gate', { ...hook(EARLY), image: 'testbed/gated:go' }), late]);
    const engine = sandbox.spawn(['apply']);
    await engine.printed('created Job');
    await sandbox.api.apply(sandbox.placed(claim('late')));
    await sandbox.api.apply(sandbox.placed(configMap('go')));

    const { code, output } = await engine.done;
    expect(code).toBe(1);
    expect(output).toMatch(/existing: It is not deleted after its stage, because it holds data/);
    expect(output).toMatch(/late was created by someone else after it was planned/);
    expect((await writesOutsideState(sandbox)).filter(({ verb }) => verb === 'delete')).toEqual([]);
  });

  test('a failing uninstall hook can be skipped, in a prune and in a destroy', async ({ sandbox }) => {
    const stuck = (name) =>
      sandbox.chart(name, [configMap(name), job(`${name}-hook`, { ...hook('pre-delete'), image: 'testbed/crash' })]);
    sandbox.project({ manifests: [stuck('one'), stuck('two')] });
    await apply(sandbox);
    sandbox.project({ manifests: [stuck('one')] });

    const failed = await audited(sandbox, ['apply', ...SYNC], { code: 1 });
    expect(failed.json.error.remedy).toMatch(/destroy --no-hooks, apply --skip-uninstall-hooks/);

    const { plan } = await apply(sandbox, '--skip-uninstall-hooks');
    expect(actionsIn(plan)).toEqual(['delete ConfigMap two']);
    expect(notesIn(plan)).toMatch(/The uninstall hook Job \S*two-hook is skipped/);

    const destroyed = await audited(sandbox, ['destroy', '--force', '--no-hooks', '-o', 'json']);
    expect(destroyed.requests.map(({ verb, name }) => `${verb} ${name}`)).toEqual(['delete one']);
  });
});
