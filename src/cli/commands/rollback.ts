import type { Command } from 'commander';
import { positiveInteger, withExample, withOutput } from '../flags.ts';
import {
  sourcelessSiteOptions,
  type WriteFlags,
  withConcurrency,
  withGateFlags,
  withNoWait,
  withWriteFlags,
} from '../run-flags.ts';
import { inSession, type Session } from '../terminal.ts';

interface Flags extends WriteFlags {
  wait: boolean;
}

async function rollback(session: Session, name: string, revision: number | undefined, flags: Flags): Promise<void> {
  const { withSite, rollbackGoal, runDeployment } = await import('../pipeline.ts');
  const options = sourcelessSiteOptions(flags);
  await withSite(session, options, (site) =>
    runDeployment(session, site, flags, {
      command: 'rollback',
      goalOf: (current) => rollbackGoal(current, name, revision),
      wait: flags.wait,
    }),
  );
}

export function register(program: Command): void {
  const command = withExample(program.command('rollback'), 'tazuna rollback app 7 -e production');
  withNoWait(withGateFlags(withWriteFlags(withConcurrency(withOutput(command)))))
    .description('deploy a stored revision again, and hold the manifest there until its source changes')
    .argument('<name>', 'the manifest')
    .argument('[revision]', 'from `tazuna history` (default: the last success before the current one)', positiveInteger)
    .action((name: string, revision: number | undefined, flags: Flags) =>
      inSession(command, (session) => rollback(session, name, revision, flags)),
    );
}
