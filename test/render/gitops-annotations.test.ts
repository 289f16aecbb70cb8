import { expect, it } from 'vitest';
import { parseAnnotations } from '../../src/objects/annotations/parse.ts';
import { withGitOpsAnnotations } from '../../src/render/gitops-annotations.ts';
import { parseStream } from '../../src/render/output/stream.ts';
import type { Loose } from '../support/api.ts';

const prefixed = (prefix: string) => (entries: Record<string, string>) =>
  Object.fromEntries(Object.entries(entries).map(([key, value]) => [`${prefix}/${key}`, value]));
const [argo, flux] = [prefixed('argocd.argoproj.io'), prefixed('kustomize.toolkit.fluxcd.io')];
const map = (annotations: object, metadata: object = { name: 'a' }, kind = 'ConfigMap') => ({
  apiVersion: 'v1',
  kind,
  metadata: { annotations, ...metadata },
});

function render(documents: object[], enabled = true) {
  const parsed = parseStream(documents.map((each) => JSON.stringify(each)).join('\n---\n'), 'test');
  const source = { objects: parsed.objects.map((object) => ({ object })), warnings: [], createNamespaces: [] };
  const { objects, warnings } = withGitOpsAnnotations(source, enabled);
  const read = objects.map(({ object }) => parseAnnotations(object, object.metadata.annotations));
  expect(read.flatMap(({ errors, warnings }) => [...errors, ...warnings])).toEqual([]);
  return { objects: objects.map(({ object }) => object), directives: read.map((each) => each.directives), warnings };
}

const syncs = (...stages: string[]) => ({ install: stages, upgrade: stages, rollback: stages, delete: [] });
const LEFT_ALONE = { stages: syncs(), keptOn: ['prune', 'uninstall'] };
const ORDINARY = { hook: false, stages: syncs('main'), weight: 0, deletePolicies: [], resourcePolicies: [] };
const IF_IMMUTABLE = { deletePolicies: ['before-creation-if-immutable'] };

it.each<[object, Loose, RegExp?]>([
  [argo({ 'sync-wave': ' -2' }), { ...ORDINARY, weight: -2 }],
  [argo({ 'sync-wave': 'first' }), ORDINARY, /no equivalent of .*sync-wave: first/],
  [{ ...argo({ 'sync-wave': '2' }), 'werf.io/weight': '7' }, { weight: 7 }],
  [argo({ hook: 'PreSync' }), { hook: true, stages: syncs('pre'), deletePolicies: ['before-creation'] }],
  [argo({ hook: 'Sync', 'sync-wave': '3' }), { hook: true, stages: syncs('main'), weight: 3 }],
  [argo({ hook: 'Sync, PostSync' }), { stages: syncs('main', 'post') }],
  [argo({ hook: 'PreDelete,PostDelete' }), { stages: { ...syncs(), delete: ['pre', 'post'] } }],
  [
    argo({ hook: 'PostSync', 'hook-delete-policy': 'HookSucceeded,HookFailed' }),
    { deletePolicies: ['succeeded', 'failed'] },
  ],
  [argo({ hook: 'PreSync', 'hook-delete-policy': 'Never' }), { deletePolicies: ['before-creation'] }, /policy: Never/],
  [{ ...argo({ hook: 'PostSync' }), 'helm.sh/hook': 'pre-install' }, { stages: syncs('post') }],
  [{ ...argo({ hook: 'Sync' }), 'werf.io/deploy-on': 'install' }, { stages: { install: ['main'], upgrade: [] } }],
  [argo({ hook: 'SyncFail' }), LEFT_ALONE, /Neither deployed nor deleted.*SyncFail: ConfigMap/],
  [argo({ hook: 'PostSync,SyncFail' }), { stages: syncs('post') }, /no equivalent of .*SyncFail/],
  [argo({ hook: 'Skip' }), LEFT_ALONE, /hook: Skip/],
  [{ ...argo({ hook: 'Skip' }), 'werf.io/deploy-on': 'install,upgrade,rollback' }, ORDINARY],
  [flux({ ssa: 'Ignore' }), LEFT_ALONE, /ssa: Ignore/],
  [flux({ reconcile: 'Disabled' }), LEFT_ALONE, /reconcile: disabled/],
  [flux({ ssa: 'IfNotPresent' }), { resourcePolicies: ['skip-update', 'skip-recreate'], keptOn: [] }, /Never updated/],
  [
    { ...flux({ ssa: 'IfNotPresent' }), 'helm.sh/resource-policy': 'keep' },
    { keptOn: ['prune', 'uninstall'] },
    /Never updated/,
  ],
  [flux({ ssa: 'Merge' }), ORDINARY, /no equivalent of .*Merge/],
  [flux({ ssa: 'Override', force: 'disabled', reconcile: 'enabled' }), ORDINARY],
  [flux({ force: 'enabled' }), IF_IMMUTABLE],
  [argo({ 'sync-options': 'Force=true' }), IF_IMMUTABLE],
  [argo({ 'sync-options': 'Replace=true, Force=true' }), { deletePolicies: ['before-creation'] }],
  [argo({ 'sync-options': 'Replace=true' }), ORDINARY, /no equivalent of .*Replace=true/],
])('follows %j', (annotations, expected, note) => {
  const { directives, warnings } = render([map(annotations)]);
  expect(directives[0]).toMatchObject(expected);
  expect(warnings).toEqual(note ? [expect.stringMatching(note)] : []);
});

it("reads Flux's labels, and never recreates a Namespace", () => {
  const forced = argo({ 'sync-options': 'Replace=true,Force=true' });
  const labelled = map({}, { name: 'a', labels: flux({ force: 'enabled' }) });
  expect(render([labelled, map(forced, { name: 'b' }, 'Namespace')]).directives).toMatchObject([
    IF_IMMUTABLE,
    ORDINARY,
  ]);
});

it.each([
  ['PreSync', syncs()],
  ['Skip', { install: ['pre'] }],
])("beside Argo CD's %s, a Helm hook has the stages %j", (hook, stages) => {
  const { directives } = render([map({ 'helm.sh/hook': 'pre-install' }), map(argo({ hook }), { name: 'b' })]);
  expect(directives[0]).toMatchObject({ stages });
});

it('names a hook that has only generateName, and runs it each time', () => {
  const hook = (generateName: string) =>
    map(argo({ hook: 'Sync', 'hook-delete-policy': 'HookFailed' }), { generateName });
  const { objects, directives } = render([hook('migrate-'), hook('x'.repeat(70))]);
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(['migrate-hook', `${'x'.repeat(58)}-hook`]);
  expect(directives[0]?.deletePolicies).toEqual(['before-creation', 'failed']);
  expect(() => render([hook('migrate-')], false)).toThrow('generateName migrate- has no name');
  expect(() => render([map({}, { generateName: 'plain-' })])).toThrow('needs a string for metadata.name');
});

it('without the option, changes nothing and gives one note', () => {
  const documents = [map(argo({ hook: 'PreSync', 'sync-wave': '1' })), map(flux({ force: 'enabled' }), { name: 'b' })];
  const { objects, warnings } = render(documents, false);
  expect(objects).toEqual(documents);
  expect(warnings).toEqual([
    expect.stringMatching(/sync-wave.*hook.*force.*ConfigMap a.*ConfigMap b.*gitopsAnnotations: true/),
  ]);
  expect(
    render([map({ ...argo({ 'sync-options': 'Prune=false' }), ...flux({ prune: 'disabled' }) })], false).warnings,
  ).toEqual([]);
});
