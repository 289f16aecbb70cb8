// Translates one object's Flux and Argo CD annotations for skip, force, waves and hooks into Nelm's and Helm's.

import { isCrd, isNamespace, type KubeObject } from '../object.ts';

type Annotations = Record<string, string>;

export interface Translation {
  /** The annotations to add. The object's own `werf.io/` ones win over these. */
  added: Annotations;
  /** The annotation that keeps the object from being deployed, with its value. */
  skippedBy?: string;
  /** The Flux and Argo CD keys that the result follows. */
  followed: string[];
  /** The annotations, each with its value, that have no equivalent. */
  unsupported: string[];
}

export const ARGO_HOOK = 'argocd.argoproj.io/hook';
const ARGO_DELETE_POLICY = 'argocd.argoproj.io/hook-delete-policy';
const ARGO_WAVE = 'argocd.argoproj.io/sync-wave';
const ARGO_OPTIONS = 'argocd.argoproj.io/sync-options';
const FLUX_SSA = 'kustomize.toolkit.fluxcd.io/ssa';
const FLUX_RECONCILE = 'kustomize.toolkit.fluxcd.io/reconcile';
const FLUX_FORCE = 'kustomize.toolkit.fluxcd.io/force';

/** Argo CD's phases as events of `werf.io/deploy-on`. To Argo CD, an install, an upgrade and a rollback are all syncs. */
const PHASES = new Map([
  ['presync', ['pre-install', 'pre-upgrade', 'pre-rollback']],
  ['sync', ['install', 'upgrade', 'rollback']],
  ['postsync', ['post-install', 'post-upgrade', 'post-rollback']],
  ['predelete', ['pre-delete']],
  ['postdelete', ['post-delete']],
]);
const DELETE_POLICIES = new Map([
  ['beforehookcreation', 'before-hook-creation'],
  ['hooksucceeded', 'hook-succeeded'],
  ['hookfailed', 'hook-failed'],
]);

function wordsOf(text: string | undefined): string[] {
  return (text ?? '').split(',').flatMap((word) => word.trim() || []);
}

function hasWord(text: string | undefined, word: string): boolean {
  return wordsOf(text).some((each) => each.replaceAll(' ', '').toLowerCase() === word);
}

/** Flux reads each of its keys from the labels too. */
function hasFluxValue({ metadata }: KubeObject, key: string, value: string): boolean {
  return hasWord(metadata.annotations?.[key], value) || hasWord(metadata.labels?.[key], value);
}

/** `Skip` is a value of the hook annotation, but makes no hook. */
export function isArgoHook({ metadata: { annotations } }: KubeObject): boolean {
  return wordsOf(annotations?.[ARGO_HOOK]).length > 0 && !hasWord(annotations?.[ARGO_HOOK], 'skip');
}

/** Looks up each word of a list, and reports those that the table lacks. */
function lookUp<T>(object: KubeObject, key: string, table: Map<string, T>): { found: T[]; unsupported: string[] } {
  const words = wordsOf(object.metadata.annotations?.[key]);
  return {
    found: [...new Set(words.flatMap((word) => table.get(word.toLowerCase()) ?? []))] as T[],
    unsupported: words.filter((word) => !table.has(word.toLowerCase())).map((word) => `${key}: ${word}`),
  };
}

function skip(object: KubeObject): Partial<Translation> {
  const by = (key: string, value: string): Partial<Translation> => ({ skippedBy: `${key}: ${value}`, followed: [key] });
  if (hasWord(object.metadata.annotations?.[ARGO_HOOK], 'skip')) return by(ARGO_HOOK, 'Skip');
  if (hasFluxValue(object, FLUX_RECONCILE, 'disabled')) return by(FLUX_RECONCILE, 'disabled');
  return hasFluxValue(object, FLUX_SSA, 'ignore') ? by(FLUX_SSA, 'Ignore') : {};
}

function createOnly(object: KubeObject): Partial<Translation> {
  if (hasFluxValue(object, FLUX_SSA, 'merge')) return { unsupported: [`${FLUX_SSA}: Merge`] };
  if (!hasFluxValue(object, FLUX_SSA, 'ifnotpresent')) return {};
  // werf.io/resource-policy replaces Helm's, so it must repeat that the object is kept.
  const keep = object.metadata.annotations?.['helm.sh/resource-policy'] === undefined ? '' : ',keep';
  return { added: { 'werf.io/resource-policy': `skip-update,skip-recreate${keep}` }, followed: [FLUX_SSA] };
}

function force(object: KubeObject): Partial<Translation> {
  const annotations = object.metadata.annotations ?? {};
  // A hook has a delete policy of its own. Recreating a Namespace or CRD would delete everything in it.
  if (isArgoHook(object) || 'helm.sh/hook' in annotations || isNamespace(object) || isCrd(object)) return {};
  const by = (key: string, policy: string): Partial<Translation> => ({
    added: { 'werf.io/delete-policy': policy },
    followed: [key],
  });
  const replaces = hasWord(annotations[ARGO_OPTIONS], 'replace=true');
  if (hasWord(annotations[ARGO_OPTIONS], 'force=true'))
    return by(ARGO_OPTIONS, replaces ? 'before-creation' : 'before-creation-if-immutable');
  if (hasFluxValue(object, FLUX_FORCE, 'enabled')) return by(FLUX_FORCE, 'before-creation-if-immutable');
  return replaces ? { unsupported: [`${ARGO_OPTIONS}: Replace=true`] } : {};
}

function wave(object: KubeObject): Partial<Translation> {
  const text = object.metadata.annotations?.[ARGO_WAVE]?.trim();
  if (!text) return {};
  if (!/^[+-]?\d{1,15}$/.test(text)) return { unsupported: [`${ARGO_WAVE}: ${text}`] };
  return { added: { 'werf.io/weight': text }, followed: [ARGO_WAVE] };
}

function hook(object: KubeObject): Partial<Translation> {
  if (!isArgoHook(object)) return {};
  const phases = lookUp(object, ARGO_HOOK, PHASES);
  const events = phases.found.flat();
  if (events.length === 0) return { skippedBy: phases.unsupported.join(', '), followed: [ARGO_HOOK] };
  const policies = lookUp(object, ARGO_DELETE_POLICY, DELETE_POLICIES);
  // Helm has no event for the main stage. Its nearest one makes the object a hook, and deploy-on gives the true stage.
  const helmEvents = [...new Set(events.map((event) => (event.includes('-') ? event : `post-${event}`)))];
  const added = {
    'helm.sh/hook': helmEvents.join(','),
    ...(events.includes('install') && { 'werf.io/deploy-on': events.join(',') }),
    ...(policies.found.length > 0 && { 'helm.sh/hook-delete-policy': policies.found.join(',') }),
  };
  return { added, followed: [ARGO_HOOK], unsupported: [...phases.unsupported, ...policies.unsupported] };
}

export function translateGitOps(object: KubeObject): Translation {
  const parts = [skip, createOnly, force, wave, hook].map((translate) => translate(object));
  return {
    added: Object.assign({}, ...parts.map(({ added }) => added)),
    skippedBy: parts.find(({ skippedBy }) => skippedBy)?.skippedBy,
    followed: parts.flatMap(({ followed }) => followed ?? []),
    unsupported: parts.flatMap(({ unsupported }) => unsupported ?? []),
  };
}
