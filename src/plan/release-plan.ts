// What a manifest's plan does to each release of its helmfile.
import { groupBy } from '../base/group-by.ts';
import type { Note } from '../contract/documents.ts';
import { info } from '../contract/notes.ts';
import { type DesiredManifest, type DesiredRelease, lastRunIsUnfinished } from '../desired/manifest.ts';
import { isExported } from '../desired/releases.ts';
import { parseAnnotations } from '../objects/annotations/parse.ts';
import { SYNC_HOOK, type SyncHook } from '../objects/helmfile-release.ts';
import { refId, refOf } from '../objects/object.ts';
import { type Change, type Create, isChange } from './change.ts';
import { differenceFacts } from './changes/source-facts.ts';

export interface ReleasePlan extends DesiredRelease {
  /** `kept`: the helmfile no longer deploys it, but this run does not uninstall it. */
  status: 'deploy' | 'unchanged' | 'removed' | 'kept';
}

interface Releases {
  desired: DesiredManifest;
  releases?: ReleasePlan[];
}

export function releaseOf({ release }: Change, { releases }: Pick<Releases, 'releases'>): ReleasePlan | undefined {
  return release === undefined ? undefined : releases?.find(({ key }) => key === release);
}

/** Whether a release has a reason to deploy. `changes` are its own. */
export function isDue({ key, record, deployType }: ReleasePlan, changes: Change[], desired: DesiredManifest): boolean {
  if (deployType === 'install' || (record && record.status !== 'deployed')) return true;
  if (changes.some((change) => isChange(change) && !change.passive)) return true;
  // Namespaces and CRDs are written before their release begins, so a failed run may have left no other change.
  const wasAttempted = lastRunIsUnfinished(desired.history) && record?.helmRevision !== undefined;
  return wasAttempted && !isExported(desired, key);
}

/** A sync hook, with the change that shows it in the plan and has its facts. No such object is written. */
export interface PlannedCommand {
  hook: SyncHook;
  change: Create;
}

/** The sync hooks of the releases that deploy. */
export function commandsOf({ desired, releases = [] }: Releases): PlannedCommand[] {
  const hooks = desired.kind === 'deploy' ? (desired.syncHooks ?? []) : [];
  return releases
    .filter(({ status }) => status === 'deploy')
    .flatMap(({ key, name, namespace }) =>
      [
        ...groupBy(
          hooks.filter(({ release }) => release === key),
          ({ event }) => event,
        ).values(),
      ].flatMap((group) =>
        group.map((hook, index): PlannedCommand => {
          const metadata = { name: `${name}-${hook.event}-${index + 1}`, namespace };
          const source = { ...SYNC_HOOK, metadata, command: [hook.command, ...hook.args] };
          const ref = refOf(source);
          const change: Create = {
            action: 'create',
            id: refId(ref),
            ref,
            release: key,
            directives: parseAnnotations(ref).directives,
            source,
            preview: source,
            write: { body: source },
            dryRun: 'passed',
            passive: true,
            facts: differenceFacts(undefined, source),
            notes: [info('lifecycle', `A ${hook.event} command of release ${key}. It runs where the apply runs.`)],
          };
          return { hook, change };
        }),
      ),
    );
}

const VERBS = { install: 'Installs', upgrade: 'Upgrades', rollback: 'Rolls back', delete: 'Uninstalls' };

function sentenceOf({ status, deployType, dropped }: ReleasePlan): string | undefined {
  if (status === 'unchanged') return undefined;
  if (dropped?.isLeftOut) return 'Leaves alone, because helmfile.selectors no longer selects it';
  if (status === 'kept') return 'Does not uninstall, because its objects are not all pruned';
  return dropped?.isTaken ? 'Hands over to the manifest that deploys it now' : VERBS[deployType];
}

/** Says what happens to each release. */
export function releaseNotes({ desired, releases = [] }: Releases): Note[] {
  const notes = [...groupBy(releases, sentenceOf)].flatMap(([sentence, group]) => {
    const names = group.map(({ key }) => key).join(', ');
    const topic = group[0]?.status === 'kept' ? 'not-pruned' : 'lifecycle';
    return sentence ? info(topic, `${sentence}: release${group.length > 1 ? 's' : ''} ${names}.`) : [];
  });
  const atomic = releases.filter((release) => release.atomic && release.status === 'deploy').map(({ key }) => key);
  if (desired.kind !== 'deploy' || atomic.length === 0) return notes;
  const outcome = desired.history.record?.revisions.some(({ status }) => status === 'succeeded')
    ? 'the whole manifest is rolled back'
    : 'nothing is undone, because the manifest has no revision to return to';
  return [...notes, info('lifecycle', `If an atomic release fails (${atomic.join(', ')}), ${outcome}.`)];
}
