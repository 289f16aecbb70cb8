// Desired manifests that are built from stored revisions, and so need neither a render nor a secret.

import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import { warning } from '../contract/notes.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { describeObject } from '../objects/object.ts';
import type { PathsByObject, RenderedObject } from '../objects/rendered.ts';
import type { RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { EMPTY_CONTENT, loadHistory } from './history.ts';
import { type DesiredManifest, type History, policyOf, settingsOf } from './manifest.ts';

/** The fields that hold values from secret providers, or secrets from a Terraform state. */
export function providedPathsOf(type: ManifestType, content: RevisionContent): PathsByObject {
  return typeInfoOf({ type }).providerValues === 'none' ? (content.tfstatePaths ?? {}) : content.secretPaths;
}

export function listedManifest({ project }: DesiredContext, name: string): Manifest | undefined {
  return project.manifests.find((manifest) => manifest.name === name);
}

/**
 * Asks for `content` under the upgrade policy that it was deployed with. The other settings are the file's, or the
 * defaults if it no longer lists the manifest. Tests are left out, because they describe today's source.
 */
export function manifestFromState(
  context: DesiredContext,
  name: string,
  history: History,
  content: RevisionContent,
): Pick<DesiredManifest, 'manifest' | 'history' | 'content' | 'notes'> {
  const listed = listedManifest(context, name);
  const { type = listed?.source.type ?? 'kustomize', dependsOn = [] } = context.store.records.get(name) ?? {};
  const defaults = { name, description: '', dependsOn, wait: 'deferred' as const, ignoreFields: [] };
  // A revision that Helm made records no policy, so the file's applies.
  const upgradePolicy = policyOf(content) ?? (history.previousIsImported ? listed?.upgradePolicy : undefined);
  const manifest = { ...(listed ? settingsOf(listed) : defaults), type, tests: [], upgradePolicy };
  return { manifest, history, content, notes: [] };
}

export function runsAtUninstall({ object }: RenderedObject): boolean {
  return parseAnnotations(object, object.metadata.annotations).directives.stages.delete.length > 0;
}

/** `skipHooks` is the way past an uninstall hook that cannot succeed. The inventory still says what to delete. */
export function manifestsToUninstall(
  context: DesiredContext,
  names: string[],
  skipHooks = false,
): Promise<DesiredManifest[]> {
  const uninstall = async (name: string): Promise<DesiredManifest> => {
    const history = await loadHistory(context, name);
    const last = history.attempts.at(-1) ?? history.previous ?? EMPTY_CONTENT;
    const skipped = skipHooks ? last.objects.filter(runsAtUninstall) : [];
    const content = { ...last, objects: last.objects.filter((object) => !skipped.includes(object)) };
    const notes = skipped.map(({ object }) =>
      warning('lifecycle', `The uninstall hook ${describeObject(object)} is skipped.`),
    );
    return { ...manifestFromState(context, name, history, content), kind: 'uninstall', deployType: 'delete', notes };
  };
  return Promise.all(names.map(uninstall));
}
