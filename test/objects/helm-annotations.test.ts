import { expect, test } from 'vitest';
import { annotationsOf } from '../../src/objects/annotations/gitops.ts';
import { directiveAnnotations, parseAnnotations } from '../../src/objects/annotations/parse.ts';
import { configMap, crd } from '../support/objects.ts';

const NEVER = { install: [], upgrade: [], rollback: [], delete: [] };
const ALWAYS = ['prune', 'uninstall'];

test.each([
  ['hook', ' Pre-Install , POST-UPGRADE', { stages: { install: ['pre'], upgrade: ['post'] } }, undefined],
  ['hook', 'crd-install', { stages: NEVER }, 'never deployed'],
  ['hook', 'pre-install,', { stages: NEVER }, 'never deployed'],
  ['hook', '', { stages: NEVER }, 'never deployed'],
  ['hook-weight', '+007', { weight: 7 }, undefined],
  ['hook-weight', '-9223372036854775808', { weight: -(2 ** 63) }, undefined],
  ['hook-weight', '9223372036854775808', { weight: 0 }, 'the weight is 0'],
  ['hook-weight', ' 5', { weight: 0 }, 'the weight is 0'],
  ['hook-weight', '1.5', { weight: 0 }, 'the weight is 0'],
  ['hook-weight', '', { weight: 0 }, 'the weight is 0'],
  ['hook-delete-policy', 'Hook-Succeeded , hook-failed,', { deletePolicies: ['succeeded', 'failed'] }, undefined],
  ['hook-delete-policy', 'hook-failed,constructor', { deletePolicies: ['failed'] }, '"constructor" is no delete'],
  ['hook-delete-policy', 'never', { deletePolicies: [] }, 'never deleted'],
  ['hook-delete-policy', '', { deletePolicies: [] }, 'never deleted'],
  ['resource-policy', ' Keep ', { keptOn: ALWAYS }, undefined],
  ['resource-policy', 'delete', { resourcePolicies: [], keptOn: ['uninstall'] }, 'only "keep"'],
  ['resource-policy', '', { resourcePolicies: [], keptOn: ['uninstall'] }, 'only "keep"'],
])('helm.sh/%s: %j has the meaning that Helm gives it', (key, text, directives, warning) => {
  expect(parseAnnotations(configMap('a'), { 'helm.sh/hook': 'pre-install', [`helm.sh/${key}`]: text })).toMatchObject({
    directives,
    errors: [],
    warnings: warning ? [expect.stringContaining(warning)] : [],
  });
});

test.each([
  [{}, 0],
  [{ 'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded,hook-failed' }, 1],
  [{ 'werf.io/delete-policy': 'before-creation-if-immutable', 'werf.io/ownership': 'release' }, 1],
])('a CRD that is a hook is never deleted, with %j', (more, warnings) => {
  const parsed = parseAnnotations(crd('example.com', 'Widget'), { 'helm.sh/hook': 'pre-install', ...more });
  expect(parsed.directives).toMatchObject({ deletePolicies: [], keptOn: ALWAYS });
  expect(parsed.warnings).toHaveLength(warnings);
});

const HOOK = { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeeded' };

test.each([
  [{}, ['skip-delete']],
  [HOOK, []],
  [{ ...HOOK, 'werf.io/delete-policy': 'succeeded' }, ['skip-delete']],
  [{ ...HOOK, 'werf.io/resource-policy': 'keep' }, ['skip-delete']],
])("keep stops every delete policy but Helm's own: %j", (more, resourcePolicies) => {
  const { directives } = parseAnnotations(configMap('a'), { 'helm.sh/resource-policy': 'keep', ...more });
  expect(directives).toMatchObject({ resourcePolicies, keptOn: ALWAYS });
});

const FLUX = 'kustomize.toolkit.fluxcd.io/prune';
const argo = (options) => ({ annotations: { 'argocd.argoproj.io/sync-options': options } });

test.each([
  [{ annotations: { [FLUX]: 'disabled' } }, ALWAYS],
  [{ labels: { [FLUX]: 'Disabled' }, annotations: { [FLUX]: 'enabled' } }, ALWAYS],
  [{ annotations: { [FLUX]: 'DISABLED', 'werf.io/resource-policy': 'skip-update' } }, ALWAYS],
  [{ labels: { [FLUX]: 'enabled' } }, []],
  [argo('ServerSideApply=true, Prune=false'), ALWAYS],
  [argo('Prune=confirm'), ALWAYS],
  [argo('Delete=false'), ALWAYS],
  [argo('delete=Confirm,'), ALWAYS],
  [argo('PruneLast=false,Prune=true,Validate=false'), []],
])('%j keeps an object on %j, also as the inventory stores it', (meta, keptOn) => {
  const object = configMap('a', {}, meta);
  expect(parseAnnotations(object, directiveAnnotations(annotationsOf(object))).directives.keptOn).toEqual(keptOn);
});
