// Drift is the plan that would put the last successful revision back.

import { TazunaError } from '../../base/errors.ts';
import { jsonEqual } from '../../base/json.ts';
import { selectManifests } from '../../config/selection.ts';
import { DOCUMENT_FORMAT, type DriftDocument } from '../../contract/documents.ts';
import { info, warning } from '../../contract/notes.ts';
import { storedDesiredState } from '../../desired/desired-state.ts';
import { manifestFromState, providedPathsOf } from '../../desired/from-state.ts';
import { loadHistory } from '../../desired/history.ts';
import { type DesiredManifest, lastRunIsUnfinished } from '../../desired/manifest.ts';
import { sourcesById } from '../../desired/object.ts';
import { type KubeObject, type ObjectId, objectId } from '../../objects/object.ts';
import { markAsOurs } from '../../objects/ownership.ts';
import { type Change, isChange, isWrite, rejectionOf } from '../../plan/change.ts';
import { hasFailed } from '../../plan/changes/lifecycle.ts';
import type { ManifestPlan } from '../../plan/plan.ts';
import { compareWithCluster } from '../../plan/planner.ts';
import { viewOfChange } from '../../plan/review/change-view.ts';
import { lastSuccessOf } from '../../state/lifecycle.ts';
import { outsideOf, planContextOf } from '../planning.ts';
import type { Session } from '../session/session.ts';

type ManifestDrift = DriftDocument['manifests'][number];

async function lastDeployedManifest(session: Session, name: string): Promise<DesiredManifest | undefined> {
  const history = await loadHistory(session, name);
  const revision = lastSuccessOf(history.record?.revisions);
  if (!history.previous || !revision) return undefined;
  // Leave out failed attempts, so that what they changed counts as drift, like a manual edit.
  const desired = manifestFromState(session, name, { ...history, attempts: [] }, history.previous);
  const keptPaths = revision.type === 'rollback' ? providedPathsOf(desired.manifest.type, history.previous) : {};
  return { ...desired, kind: 'drift', deployType: revision.type, keptPaths };
}

/** Drops an object that a newer revision of another manifest defines differently, as after a move with a filter. */
function withoutSuperseded(desiredManifests: DesiredManifest[]): DesiredManifest[] {
  const startOf = ({ history }: DesiredManifest): string => lastSuccessOf(history.record?.revisions)?.startedAt ?? '';
  const latest = new Map<ObjectId, KubeObject>();
  for (const { content } of desiredManifests.toSorted((a, b) => startOf(a).localeCompare(startOf(b)))) {
    for (const { object } of content.objects) latest.set(objectId(object), markAsOurs(object, '', content.chart));
  }
  return desiredManifests.map(({ content, ...desired }) => {
    // A hook that shares an object's name is kept or dropped together with that object.
    const sources = sourcesById(content);
    const objects = content.objects.filter(({ object }) => {
      const id = objectId(object);
      return jsonEqual(markAsOurs(sources.get(id) ?? object, '', content.chart), latest.get(id));
    });
    return { ...desired, content: { ...content, objects } };
  });
}

function hasDrifted(object: Change): boolean {
  const { action, passive, live } = object;
  const rejection = rejectionOf(object);
  if (rejection && rejection.failure !== 'immutable' && live && object.facts.length === 0) {
    throw new TazunaError('cluster', `drift cannot be checked: ${rejection.message}`, { remedy: rejection.remedy });
  }
  const isRetry = live && hasFailed(live) && action === 'recreate' && object.facts.length === 0;
  return isChange(object) && !passive && !isRetry && object.entry !== undefined;
}

function driftOf({ runContext }: Session, { desired, objects }: ManifestPlan): ManifestDrift {
  const approximate = objects.flatMap(({ notes }) => notes).find(({ topic }) => topic === 'approximate');
  const unfinished = warning('lifecycle', 'Its last run did not succeed; this compares with the revision before.');
  return {
    name: desired.manifest.name,
    revision: lastSuccessOf(desired.history.record?.revisions)?.number,
    objects: objects.filter(hasDrifted).map((object) => ({
      ...object.ref,
      drift: object.live ? 'modified' : 'missing',
      diff: object.live ? viewOfChange(object, desired, runContext.redactor, { reversed: true }).diff : '',
      managers: [...new Set(isWrite(object) ? object.editors : [])],
    })),
    notes: [...(approximate ? [approximate] : []), ...(lastRunIsUnfinished(desired.history) ? [unfinished] : [])],
  };
}

export async function findDrift(session: Session): Promise<DriftDocument> {
  const names = selectManifests(session.project, session.runContext.selection).map(({ name }) => name);
  const desiredManifests = await Promise.all(names.map((name) => lastDeployedManifest(session, name)));
  const deployed = desiredManifests.filter((desired) => desired !== undefined);
  const desiredState = storedDesiredState(withoutSuperseded(deployed));
  const context = { ...planContextOf(session, desiredState, true), prune: false };
  const plans = (await compareWithCluster(context, desiredState.desiredManifests, outsideOf(session, desiredState)))
    .manifests;
  const manifests = names.map((name): ManifestDrift => {
    const plan = plans.find(({ desired }) => desired.manifest.name === name);
    return plan
      ? driftOf(session, plan)
      : { name, objects: [], notes: [info('lifecycle', 'It has no successful revision to compare with.')] };
  });
  const hasDrift = manifests.some(({ objects }) => objects.length > 0);
  return { formatVersion: DOCUMENT_FORMAT, kind: 'drift', target: session.target, hasDrift, manifests };
}
