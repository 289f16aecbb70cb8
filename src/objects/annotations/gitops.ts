// The annotations that stop Flux and Argo CD from deleting an object.

import type { KubeObject } from '../object.ts';
import type { AnnotationReader } from './reader.ts';

const FLUX_PRUNE = 'kustomize.toolkit.fluxcd.io/prune';
const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export const GITOPS_KEYS = [FLUX_PRUNE, ARGO_SYNC_OPTIONS];

function isDisabled(text: unknown): boolean {
  return typeof text === 'string' && text.trim().toLowerCase() === 'disabled';
}

/** `confirm` keeps the object too, because Argo CD would wait for a person to agree. */
function forbidsDeletion(options: string): boolean {
  return options.split(',').some((option) => /^(prune|delete)\s*=\s*(false|confirm)$/i.test(option.trim()));
}

export function isKeptByGitOps(reader: AnnotationReader): boolean {
  return reader.read(FLUX_PRUNE, isDisabled) === true || reader.read(ARGO_SYNC_OPTIONS, forbidsDeletion) === true;
}

/** The object's annotations. Flux's `prune: disabled` may also be a label, and is then added to them. */
export function annotationsOf({ metadata: { annotations, labels } }: KubeObject): Record<string, string> | undefined {
  return isDisabled(labels?.[FLUX_PRUNE]) ? { ...annotations, [FLUX_PRUNE]: 'disabled' } : annotations;
}
