// Names a hook that has only `metadata.generateName`. A plan, the inventory and server-side apply all need a name.

import { type JsonMap, mapAt, stringAt } from '../../base/json.ts';
import { ARGO_HOOK } from '../../objects/annotations/gitops-translation.ts';
import type { KubeObject } from '../../objects/object.ts';

/** At most 63 characters, because a Job's name becomes a label of its pods. */
function nameFor(prefix: string): string {
  return `${prefix.slice(0, 58).replace(/[-.]+$/, '')}-hook`;
}

/** Sets the name in place. `generateName` stays, so that `hasGeneratedName` can tell. */
export function nameIfGeneratedHook(document: JsonMap): void {
  const metadata = mapAt(document, 'metadata');
  const prefix = stringAt(metadata, 'generateName');
  const isHook = [ARGO_HOOK, 'helm.sh/hook'].some((key) => stringAt(metadata, 'annotations', key));
  if (prefix && isHook && !metadata.name) metadata.name = nameFor(prefix);
}

export function hasGeneratedName({ metadata }: KubeObject): boolean {
  const prefix = stringAt(metadata, 'generateName');
  return prefix !== undefined && metadata.name === nameFor(prefix);
}
