// What state says about whether a target is green.
import { enumerate } from '../../base/enumerate.ts';
import { hashJson } from '../../base/json.ts';
import type { Project } from '../../config/project.ts';
import type { Green, NotGreenCause } from '../../contract/fleet.ts';
import { isHeld, isUnfinished } from '../../state/lifecycle.ts';
import type { GreenRecord, ProjectRecord } from '../../state/records.ts';
import type { StateStore } from '../../state/store.ts';

export type NotGreen = Extract<Green, { isGreen: false }>;

/** A project's manifests and their state. Other files may keep their own manifests in the same state. */
export interface Stored {
  project: Pick<Project, 'stage'> & { manifests: { name: string }[] };
  store: Pick<StateStore, 'records' | 'project'>;
}

export function notGreen(cause: NotGreenCause, reason: string): NotGreen {
  return { isGreen: false, cause, reason };
}

/** Changes when any run, even of a release that knows nothing of green, begins to change a manifest or moves its commit. */
export function deploymentStamp({ project, store }: Stored): string {
  const { deployedCommits, unfinishedCommits } = store.project;
  const names = project.manifests.map(({ name }) => name).sort();
  return hashJson(
    names.map((name) => {
      const { revisions, uninstalling } = store.records.get(name) ?? {};
      const { content, status } = revisions?.at(-1) ?? {};
      return { name, content, status, uninstalling, at: deployedCommits[name], to: unfinishedCommits?.[name] };
    }),
  );
}

/** The stored record, if it is about what is deployed now, and its soak was as long as the file asks. */
export function validGreenRecord(stored: Stored): GreenRecord | undefined {
  const { green } = stored.store.project;
  const soakMs = stored.project.stage?.soakMs ?? 0;
  return green?.stamp === deploymentStamp(stored) && green.soakMs >= soakMs ? green : undefined;
}

/** `deployedRevisions` once a run has deployed the manifests `atCommit` at its commit. */
export function revisionsAfterSuccess({ project, store }: Stored, atCommit: string[]): Partial<ProjectRecord> {
  if (!project.stage) return {};
  const revisions = [...store.records].flatMap(([name, record]) => {
    const number = atCommit.includes(name) ? record.revisions.at(-1)?.number : store.project.deployedRevisions?.[name];
    return number === undefined ? [] : [[name, number]];
  });
  return { deployedRevisions: Object.fromEntries(revisions) };
}

/** Why `commit` is not wholly deployed. Undefined if it is. */
export function whyNotWhole({ project, store }: Stored, commit: string | undefined): NotGreen | undefined {
  const names = project.manifests.map(({ name }) => name);
  const held = names.filter((name) => isHeld(store.records.get(name)));
  if (held.length > 0) return notGreen('held', `held after a rollback: ${enumerate(held)}`);
  if (!commit) return notGreen('no-commit', 'the run names no commit');
  const { deployedCommits, deployedRevisions } = store.project;
  const behind = names.filter((name) => {
    const record = store.records.get(name);
    // A run that names no commit, or has failed, adds a revision and leaves the recorded commit as it was.
    const isAsRecorded = deployedRevisions?.[name] === record?.revisions.at(-1)?.number && !isUnfinished(record);
    return deployedCommits[name] !== commit || !isAsRecorded;
  });
  return behind.length > 0 ? notGreen('partial', `not deployed at this commit: ${enumerate(behind)}`) : undefined;
}
