import { hostname, userInfo } from 'node:os';
import { attempt } from 'es-toolkit';
import type { Provenance } from '../apply/recorder.ts';
import { runTool } from '../base/system/process.ts';
import type { Session } from './session/session.ts';

export type Caller = Pick<Provenance, 'commit' | 'actor' | 'pullRequests' | 'approvers' | 'overrideReason'>;

/** The commit defaults to git's HEAD, and the actor to the local user. */
export async function provenanceOf({ runContext, project }: Session, caller: Caller): Promise<Provenance> {
  const options = { env: runContext.env, cwd: project.directory, signal: runContext.signal };
  const head = async (): Promise<string> => (await runTool('git', ['rev-parse', '--verify', 'HEAD'], options)).stdout;
  // A container may run under a UID that has no name.
  const [, localUser] = attempt(() => userInfo());
  return {
    project: project.name,
    environment: project.environment,
    commit: caller.commit ?? (await head().catch(() => undefined))?.trim(),
    actor: caller.actor ?? localUser?.username,
    pullRequests: caller.pullRequests,
    approvers: caller.approvers,
    overrideReason: caller.overrideReason,
  };
}

export function lockHolderOf({ actor, commit }: Provenance): string {
  return `${actor ?? 'tazuna'} on ${hostname()}${commit ? ` at ${commit.slice(0, 7)}` : ''}`;
}
