// What is deployed where: one row for each target.
import { memoize } from 'es-toolkit';
import pLimit from 'p-limit';
import { reportOf, TazunaError } from '../../base/errors.ts';
import { stringAt } from '../../base/json.ts';
import { declaredEnvironments, inspectProject } from '../../config/load.ts';
import { outlineOf } from '../../config/outline.ts';
import { DOCUMENT_FORMAT, type FleetStatusDocument } from '../../contract/documents.ts';
import { type TargetStatus, unreadStatus } from '../../contract/fleet.ts';
import { contentOf, inventoryOf } from '../../desired/history.ts';
import { liveDirectives } from '../../objects/annotations/policies.ts';
import { containersOf, type KubeObject, podSpecOf } from '../../objects/object.ts';
import { historyOf, wroteObjects } from '../../state/changes.ts';
import { commitOf, isHeld } from '../../state/lifecycle.ts';
import type { ManifestRecord } from '../../state/records.ts';
import { validGreenRecord } from '../promotion/green-record.ts';
import type { RunContext } from '../session/run-context.ts';
import { type Session, withSession } from '../session/session.ts';
import { listedObjects, type ObjectHealth, readHealth } from '../target-health.ts';

const TARGETS_AT_ONCE = 8;

function sorted(values: string[]): string[] {
  return [...new Set(values)].sort();
}

function imagesOf(live: KubeObject): string[] {
  const { sensitive, sensitivePaths } = liveDirectives(live);
  if (sensitive || sensitivePaths.length > 0) return [];
  return containersOf(podSpecOf(live)).flatMap((container) => stringAt(container, 'image') ?? []);
}

function lastDeployOf(records: ManifestRecord[]): TargetStatus['lastDeploy'] {
  const deploys = records.flatMap(({ revisions }) =>
    revisions.filter(wroteObjects).map((revision) => {
      const { startedAt: at, actor, pullRequests, approvers } = revision;
      return { at, commit: commitOf(revision, revisions), actor, pullRequests, approvers };
    }),
  );
  return deploys.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at)).at(-1);
}

function healthOf(notReady: ObjectHealth[]): TargetStatus['health'] {
  if (notReady.length === 0) return 'healthy';
  return notReady.every(({ state }) => state === 'paused') ? 'paused' : 'unhealthy';
}

async function summaryOf(session: Session): Promise<Omit<TargetStatus, 'file' | 'environment'>> {
  const { project, store, target } = session;
  const names = project.manifests.map(({ name }) => name);
  const records = names.flatMap((name) => store.records.get(name) ?? []);
  const [objects] = await Promise.all([
    readHealth(session, listedObjects(session)),
    // Reading a revision registers its secrets, one of which may be part of an image's name.
    ...records.flatMap(({ revisions }) => revisions.slice(-1)).map((revision) => contentOf(session, revision)),
  ]);
  const notReady = objects.filter(({ state }) => state !== 'ready');
  const isDeployed = records.length > 0 || names.some((name) => inventoryOf(session, name).length > 0);
  const commitsIn = (byName: Record<string, string> = {}): string[] =>
    sorted(names.flatMap((name) => byName[name] ?? []));
  return {
    context: target.context,
    commits: commitsIn(store.project.deployedCommits),
    unfinishedCommits: commitsIn(store.project.unfinishedCommits),
    lastDeploy: lastDeployOf(records),
    images: sorted(objects.flatMap(({ live }) => (live ? imagesOf(live) : []))),
    health: isDeployed ? healthOf(notReady) : 'not-deployed',
    notReady: notReady.map(({ manifest, object, reason }) => ({ manifest, object, reason })),
    held: records.filter(isHeld).map(({ name }) => name),
    green: project.stage && validGreenRecord(session) !== undefined && notReady.length === 0,
    manifests: records.map(historyOf),
  };
}

async function statusOf(runContext: RunContext, { needsContext }: { needsContext: boolean }): Promise<TargetStatus> {
  const { file, environment } = runContext;
  const { project } = await inspectProject({ file, environment, run: runContext });
  try {
    if (needsContext && project && !project.stage?.context) {
      const remedy = `Set spec.environments.${environment}.context.`;
      throw new TazunaError('config', 'Several environments are selected, and this one has no context.', { remedy });
    }
    // Guarded, so that a row never shows another cluster or state under an environment's name.
    return { file, environment, ...(await withSession(runContext, { guarded: true }, summaryOf)) };
  } catch (thrown) {
    if (!(thrown instanceof TazunaError) || runContext.signal.aborted) throw thrown;
    const context = runContext.context ?? project?.stage?.context;
    return unreadStatus({ file, environment, context }, reportOf(thrown));
  }
}

async function environmentsFor({ file, log, redactor, signal }: RunContext, patterns: string[]): Promise<string[]> {
  const { selected, unmatched } = await outlineOf(file, patterns, { redactor, signal });
  if (selected.length === 0) {
    // This throws for a file that cannot be read, which says more.
    const declared = await declaredEnvironments(file);
    const remedy = declared.length > 0 ? `It has: ${declared.join(', ')}.` : 'It has none, so use --summary instead.';
    throw new TazunaError('usage', `${patterns.join(', ')} selects no environment of ${file}`, { remedy });
  }
  if (unmatched.length > 0) log.warn(`No environment of ${file} matches ${unmatched.join(', ')}.`);
  return selected;
}

/** Without `patterns`, has one row: the target that `runContext` names. */
export async function readFleetStatus(runContext: RunContext, patterns?: string[]): Promise<FleetStatusDocument> {
  const environments = patterns ? await environmentsFor(runContext, patterns) : [runContext.environment];
  // Each target loads the same file, and would repeat its warnings.
  const log = { ...runContext.log, warn: memoize((message: string) => runContext.log.warn(message)) };
  const targets = await pLimit(TARGETS_AT_ONCE).map(environments, (environment) =>
    statusOf({ ...runContext, environment, log }, { needsContext: environments.length > 1 }),
  );
  return { formatVersion: DOCUMENT_FORMAT, kind: 'fleet-status', targets };
}
