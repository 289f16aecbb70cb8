import type { Command } from 'commander';
import { positiveInteger, withExample, withOutput } from '../flags.ts';
import { type WriteFlags, withConcurrency, withGateFlags, withNoWait, withWriteFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends WriteFlags {
  wait: boolean;
}

async function rollback(terminal: Terminal, name: string, revision: number | undefined, flags: Flags): Promise<void> {
  const { withSession, desiredForRollback, runDeployment } = await import('../pipeline.ts');
  const options = { guarded: true, concurrency: flags.concurrency };
  await withSession(terminal, options, (session) =>
    runDeployment(terminal, session, flags, {
      command: 'rollback',
      desiredStateOf: (current) => desiredForRollback(current, name, revision),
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
    .action(inTerminal(rollback));
}
