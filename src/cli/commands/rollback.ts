import type { Command } from 'commander';
import { positiveInteger, withExample, withOutput } from '../flags.ts';
import { type WriteFlags, withConcurrency, withGateFlags, withNoWait, withWriteFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends WriteFlags {
  wait: boolean;
  runId?: string;
}

async function rollback(terminal: Terminal, name: string, revision: number | undefined, flags: Flags): Promise<void> {
  const { withSession, desiredForRollback, runDeployment } = await import('../pipeline.ts');
  const options = { guarded: true, concurrency: flags.concurrency };
  // The target is chosen before the lock and then kept, because the run that we wait for may change the history.
  let chosen: number | undefined;
  await withSession(terminal, options, (session) =>
    runDeployment(terminal, session, flags, {
      command: 'rollback',
      desiredStateOf: async (current) => {
        const state = await desiredForRollback(current, name, revision, { runId: flags.runId, chosen });
        chosen = state.desiredManifests.find((desired) => desired.kind === 'rollback')?.revision;
        return state;
      },
      wait: flags.wait,
    }),
  );
}

export function register(program: Command): void {
  const command = withExample(program.command('rollback'), 'tazuna rollback app 7 -e production');
  withNoWait(withGateFlags(withWriteFlags(withConcurrency(withOutput(command)))))
    .description('deploy a stored revision again, and hold the manifest there until its source changes')
    .argument('<name>', 'the manifest')
    .argument(
      '[revision]',
      'from `tazuna history` (default: the previous success, or the last rollback again)',
      positiveInteger,
    )
    .option('--run-id <id>', 'names the CI job, so that its rerun is refused once a later run has deployed')
    .action(inTerminal(rollback));
}
