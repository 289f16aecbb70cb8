// What an object's delete and resource policies mean.

import type { KubeObject } from '../object.ts';
import { ownerOf } from '../ownership.ts';
import type { Directives } from './directives.ts';
import { annotationsOf } from './gitops.ts';
import { parseAnnotations } from './parse.ts';

export function isKeptByPolicy(directives: Directives): boolean {
  return directives.resourcePolicies.includes('skip-delete');
}

export function isDeletedOnSuccess(directives: Directives): boolean {
  return directives.deletePolicies.includes('succeeded') && !isKeptByPolicy(directives);
}

export function liveDirectives(live: KubeObject): Directives {
  const { directives } = parseAnnotations(live, annotationsOf(live));
  // A hook with our owner annotation belongs to the manifest, for example because it replaced a plain object.
  return directives.hook && ownerOf(live) ? { ...directives, ownership: 'release' } : directives;
}

export function outlivesManifest({ ownership, keptOn }: Directives, uninstalling: boolean): boolean {
  return ownership === 'anyone' || keptOn.includes(uninstalling ? 'uninstall' : 'prune');
}

/** Whether each deploy creates the object again, so that it has no lasting state to compare or keep. */
export function isTransient({ hook, deletePolicies }: Directives): boolean {
  return hook || deletePolicies.includes('before-creation') || deletePolicies.includes('succeeded');
}
