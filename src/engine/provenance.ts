import { hostname, userInfo } from 'node:os';
import type { Provenance } from '../apply/recorder.ts';
import { runTool } from '../base/system/process.ts';
import type { Session } from './session/session.ts';

export type Caller = Pick<Provenance, 'commit' | 'actor' | 'overrideReason'>;

function localUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a UID that has no name.
    return undefined;
  }
}

/** What the caller left out comes from git and the operating system, where they know it. */
export async function provenanceOf({ runContext, project }: Session, caller: Caller): Promise<Provenance> {
  const head = (): Promise<string | undefined> =>
    runTool('git', ['rev-parse', '--verify', 'HEAD'], {
      env: runContext.env,
      cwd: project.directory,
      signal: runContext.signal,
    }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    );
  return {
    project: project.name,
    environment: project.environment,
    commit: caller.commit ?? (await head()),
    actor: caller.actor ?? localUser(),
    overrideReason: caller.overrideReason,
  };
}

export function lockHolderOf({ actor, commit }: Provenance): string {
  return `${actor ?? 'tazuna'} on ${hostname()}${commit ? ` at ${commit.slice(0, 7)}` : ''}`;
}
