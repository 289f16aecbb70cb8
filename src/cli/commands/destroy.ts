import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { parseBoolean } from '../../base/boolean.ts';
import { TazunaError } from '../../base/errors.ts';
import { type SelectionFlags, selectionOf, withExample, withIgnored, withOutput, withSelection } from '../flags.ts';
import { sourcelessSiteOptions, type WriteFlags, withConcurrency, withWriteFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags extends SelectionFlags, WriteFlags {
  force?: boolean;
  hooks: boolean;
}

/** Flags that upstream's destroy has because it renders. Ours works from state. */
const IGNORED = ['--offline', '--no-cache', '--allow-destructive'];

async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin, signal })) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(answer.trim());
  }
  throw new TazunaError('usage', 'destroy got no answer; nothing was deleted', { remedy: 'In a script, add --force.' });
}

async function destroy(terminal: Terminal, flags: Flags): Promise<void> {
  const { withSession, desiredForDestroy, runDeployment } = await import('../pipeline.ts');
  const options = sourcelessSiteOptions(flags);
  await withSession(terminal, options, async (session) => {
    if (!parseBoolean(terminal.env.TAZUNA_DESTROY_EXECUTABLE ?? '')) {
      throw new TazunaError('usage', 'destroy is blocked; nothing was deleted', {
        remedy: 'Set TAZUNA_DESTROY_EXECUTABLE=true to allow it.',
      });
    }
    if (!flags.force) {
      const { desiredManifests } = await desiredForDestroy(session, selectionOf(flags));
      const names = desiredManifests.map(({ manifest }) => manifest.name).join(', ') || 'no manifest';
      const question = `Delete the objects of ${names} from context ${session.target.context}, with their data?`;
      if (!(await confirm(question, terminal.signal))) return terminal.log.info('Nothing was deleted.');
    }
    return runDeployment(terminal, session, flags, {
      command: 'destroy',
      desiredStateOf: (current) => desiredForDestroy(current, selectionOf(flags), !flags.hooks),
      allowDestructive: true,
    });
  });
}

export function register(program: Command): void {
  const command = withExample(
    program.command('destroy'),
    'TAZUNA_DESTROY_EXECUTABLE=true tazuna destroy -e preview --force',
  );
  withWriteFlags(withConcurrency(withOutput(withSelection(command))))
    .description('delete what state lists, in reverse order; needs TAZUNA_DESTROY_EXECUTABLE=true')
    .option('--force', 'do not ask')
    .option('--no-hooks', 'do not run uninstall hooks')
    .action((flags: Flags) => inTerminal(command, (terminal) => destroy(terminal, flags)));
  withIgnored(command, IGNORED);
}
