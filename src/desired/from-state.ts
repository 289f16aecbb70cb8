// Intents that come from state alone, and so need neither a render nor a secret.

import { enumerate } from '../base/enumerate.ts';
import { TazunaError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import { suggestion } from '../base/nearest.ts';
import type { Manifest } from '../config/manifest.ts';
import { typeInfoOf } from '../config/manifest-types.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import { info, refuseIfAny } from '../contract/notes.ts';
import type { UpgradePolicy } from '../contract/upgrade-policy.ts';
import { typesDefinedBy } from '../objects/defined-types.ts';
import type { PathsByObject } from '../objects/rendered.ts';
import type { ManifestRecord, Revision, RevisionContent } from '../state/records.ts';
import type { DesiredContext } from './context.ts';
import { contentOf, EMPTY_CONTENT, lastSuccessOf, loadHistory } from './history.ts';
import { type DesiredManifest, type History, type ManifestSettings, policyOf, summaryHash } from './manifest.ts';
import { sourcesById } from './object.ts';
import { resolveNamespaces } from './source/scope.ts';

export function settingsOf({ source, tags: _tags, ...settings }: Manifest): ManifestSettings {
  return { ...settings, type: source.type, defaultNamespace: typeInfoOf(source).defaultNamespace(source) };
}

/** The file's settings without its tests, which describe the source. An unlisted manifest has the defaults. */
function storedSettings({ project, store }: DesiredContext, name: string): ManifestSettings {
  const manifest = project.manifests.find((listed) => listed.name === name);
  const { type = manifest?.source.type ?? 'kustomize', dependsOn = [] } = store.records.get(name) ?? {};
  const defaults = { name, description: '', dependsOn, wait: 'deferred' as const, ignoreFields: [] };
  return { ...(manifest ? settingsOf(manifest) : defaults), type, tests: [] };
}

function withEarlierSecrets(content: RevisionContent, { previous, attempts }: History): RevisionContent {
  const secretValues = [content, previous, ...attempts].flatMap((revision) => revision?.secretValues ?? []);
  return { ...content, secretValues: [...new Set(secretValues)] };
}

/** Where providers' values are. A chart's encrypted values are part of its source, and kustomize reads no provider. */
export function providedPathsOf(type: ManifestType, content: RevisionContent): PathsByObject {
  return typeInfoOf({ type }).providerValues === 'none' ? {} : content.secretPaths;
}

/**
 * `content` as deployed under `policy`. Earlier revisions' secrets stay known with it, because the policy may keep
 * them in the cluster long after the source has dropped or rotated them.
 */
export function underPolicy(
  content: RevisionContent,
  policy: UpgradePolicy | undefined,
  history: History,
): RevisionContent {
  return { ...(policy ? withEarlierSecrets(content, history) : content), upgradePolicy: policy as Json | undefined };
}

/** Asks for nothing but `content`, under the upgrade policy that it was deployed with. */
export function manifestFromState(
  context: DesiredContext,
  name: string,
  history: History,
  content: RevisionContent,
): Pick<DesiredManifest, 'manifest' | 'history' | 'content' | 'notes'> {
  const settings = storedSettings(context, name);
  // A revision that Helm made says nothing of the policy.
  const upgradePolicy = policyOf(content) ?? (history.previousIsImported ? settings.upgradePolicy : undefined);
  return {
    manifest: { ...settings, upgradePolicy },
    history,
    content,
    notes: [],
  };
}

export async function manifestToUninstall(context: DesiredContext, name: string): Promise<DesiredManifest> {
  const history = await loadHistory(context, name);
  const content = history.attempts.at(-1) ?? history.previous ?? EMPTY_CONTENT;
  return { ...manifestFromState(context, name, history, content), kind: 'uninstall', deployType: 'delete' };
}

export function recordOf({ store, project }: DesiredContext, name: string): ManifestRecord {
  const record = store.records.get(name);
  if (record) return record;
  const names = [...store.records.keys()];
  throw new TazunaError('usage', `manifest "${name}" has no revisions in namespace ${project.stateNamespace}`, {
    remedy: `Manifests with revisions: ${enumerate(names) || 'none'}.${suggestion(name, names)}`,
  });
}

function rollbackTarget(
  { name, revisions, type }: ManifestRecord,
  history: History,
  number: number | undefined,
): Revision {
  if (typeInfoOf({ type }).providerValues === 'all') {
    throw new TazunaError('usage', `manifest ${name} holds a provider's values, which a rollback never reverts`, {
      remedy: 'Restore them in the provider, and apply.',
    });
  }
  // A rollback that did not succeed is not where we are: running it again must not return to what it was undoing.
  const current = revisions.findLastIndex(({ type, status }) => type !== 'rollback' || status === 'succeeded');
  const earlier = history.previousIsImported ? revisions : revisions.slice(0, Math.max(current, 0));
  const target = lastSuccessOf(
    number === undefined ? earlier : revisions.filter((revision) => revision.number === number),
  );
  if (target) return target;
  const successes = revisions.filter(({ status }) => status === 'succeeded').map((revision) => revision.number);
  throw new TazunaError(
    'usage',
    `manifest ${name} has no ${number ? `successful revision ${number}` : 'earlier successful revision'}`,
    {
      remedy: `Its successful revisions: ${successes.join(', ') || 'none'}. See \`tazuna history ${name}\`.`,
    },
  );
}

/** The revision that the source last asked for. */
export function lastDeployOf({ revisions }: ManifestRecord): Revision | undefined {
  return revisions.findLast(({ type }) => type !== 'rollback');
}

export async function manifestToRollBack(
  context: DesiredContext,
  name: string,
  number?: number,
): Promise<DesiredManifest> {
  const record = recordOf(context, name);
  const history = await loadHistory(
    context,
    name,
    context.project.manifests.find((manifest) => manifest.name === name),
  );
  const target = rollbackTarget(record, history, number);
  const lastDeploy = lastDeployOf(record);
  const [content, undoneContent] = await Promise.all([
    contentOf(context, target),
    lastDeploy && contentOf(context, lastDeploy),
  ]);
  const definedTypes = content.objects.flatMap(({ object }) => typesDefinedBy(object));
  refuseIfAny(resolveNamespaces(name, content.objects, { discovery: context.discovery, definedTypes }).problems);

  const latest = history.attempts.at(-1) ?? history.previous;
  // A rescue must not cost the customisations, so a policy that is in force stays in force.
  const policy = storedSettings(context, name).upgradePolicy ?? policyOf(latest);
  const undone = new Set(
    [history.previous, ...history.attempts].flatMap((revision) => [...sourcesById(revision).keys()]),
  );
  for (const id of sourcesById(content).keys()) undone.delete(id);
  const keptPaths = providedPathsOf(record.type, content);
  const keepsAny = Object.keys(keptPaths).length > 0;
  // The newer values stay in the cluster, so they must stay known.
  const restored = keepsAny ? withEarlierSecrets(content, history) : content;
  const notes = [
    info('lifecycle', `Rolls back to revision ${target.number}.`),
    ...(keepsAny ? [info('kept-field', 'Values from secret providers stay as they are in the cluster.')] : []),
  ];
  const undoesNothing = undoneContent !== undefined && summaryHash(undoneContent) === summaryHash(content);
  const heldSource = undoesNothing ? undefined : (undoneContent?.sourceHash ?? record.heldSource);
  return {
    ...manifestFromState(context, name, history, underPolicy(restored, policy, history)),
    kind: 'rollback',
    deployType: 'rollback',
    keptPaths,
    notes,
    revision: target.number,
    undone,
    heldSource,
  };
}
