// Says whether the pods of a plan can start. `requests.ts` reads the cluster, and the rules are pure functions.

import { enumerate } from '../../../base/enumerate.ts';
import type { Note } from '../../../contract/documents.ts';
import { finding } from '../../../contract/findings.ts';
import { info } from '../../../contract/notes.ts';
import type { TypeRef } from '../../../objects/object.ts';
import type { Plan } from '../../planning.ts';
import type { Session } from '../../session/session.ts';
import type { CheckResult, PlanCheck } from '../check.ts';
import { admissionFindings } from './admission.ts';
import type { Finding } from './finding.ts';
import { PlannedCluster } from './planned-cluster.ts';
import { quotaFindings } from './quotas.ts';
import { referenceFindings } from './references.ts';
import { askServer, type Unanswered } from './requests.ts';
import { type Rollout, rolloutsOf } from './rollouts.ts';
import { addsNodes, eligibleNodes, schedulingFindings } from './scheduling.ts';

/** A first deploy checks the same plan before the lock and under it, and needs to ask the server only once. */
const results = new WeakMap<Plan, Promise<CheckResult>>();

function findingsOf(all: Rollout[], cluster: PlannedCluster, served: TypeRef[]): Finding[] {
  // A DaemonSet that matches no node starts no pod.
  const rollouts = all.filter((one) => one.workload.kind !== 'DaemonSet' || eligibleNodes(one, cluster)?.length !== 0);
  return [
    ...referenceFindings(rollouts, cluster),
    ...rollouts.flatMap((rollout) => admissionFindings(rollout, cluster)),
    ...quotaFindings(rollouts, cluster),
    ...(addsNodes(cluster, served) ? [] : rollouts.flatMap((rollout) => schedulingFindings(rollout, cluster))),
  ];
}

/** A server that does not answer closes the gate under `deny`. A missing permission only narrows the check. */
function uncheckedNotes(unanswered: Unanswered[], denies: boolean): Note[] {
  const actionsOf = (some: Unanswered[]): string => enumerate([...new Set(some.map(({ action }) => action))], 12);
  const forbidden = unanswered.filter(({ error }) => error.failure === 'forbidden');
  const failed = unanswered.filter((one) => !forbidden.includes(one));
  const outage = denies ? failed.find(({ error }) => error.failure === 'unreachable') : undefined;
  const reasons = [
    ...(forbidden.length > 0 ? [`This identity may not ${actionsOf(forbidden)}.`] : []),
    ...(failed[0] ? [`It could not ${actionsOf(failed)} (${failed[0].error.message}).`] : []),
  ];
  if (reasons.length === 0) return [];
  const cause = `Preflight did not check everything. ${reasons.join(' ')}`;
  return [outage ? finding('preflight', { cause, remedy: 'Run this again.', denies }) : info('not-checked', cause)];
}

async function check({ manifests, graph }: Plan, session: Session): Promise<CheckResult> {
  const changes = manifests.flatMap(({ objects, deletions }) => [...objects, ...deletions]);
  const rollouts = rolloutsOf(changes);
  const { answers, unanswered } = await askServer(session, rollouts, new PlannedCluster(changes, graph.operations));
  const cluster = new PlannedCluster(changes, graph.operations, answers);
  const denies = session.project.preflight === 'deny';
  const notes = findingsOf(rollouts, cluster, session.discovery.resources).map(({ onlyDelays, ...found }): Note => {
    const note = finding('preflight', { ...found, denies: denies && !onlyDelays });
    return onlyDelays ? { ...note, severity: 'info' } : note;
  });
  // Hooks that share a name, and manifests that share a workload, give the same finding.
  const distinct = new Map(notes.map((note) => [note.message, note]));
  return { notes: [...distinct.values(), ...uncheckedNotes(unanswered, denies)] };
}

export const preflight: PlanCheck = (plan, session) => {
  if (session.project.preflight === 'off') return { notes: [] };
  const result = results.get(plan) ?? check(plan, session);
  results.set(plan, result);
  return result;
};
