import type { Command } from 'commander';
import { formatColumns } from '../../report/text/columns.ts';
import { withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

const HEADER = ['REVISION', 'STARTED', 'STATUS', 'TYPE', 'COMMIT', 'ACTOR', 'DESCRIPTION'];

async function history(terminal: Terminal, name: string): Promise<void> {
  const { withSession, READING_STATE, recordOf } = await import('../pipeline.ts');
  const { revisions, heldSource } = await withSession(terminal, READING_STATE, async (session) =>
    recordOf(session, name),
  );
  const rows = revisions.map(
    ({ number, startedAt, status, type, commit = '', actor = '', description, overrideReason }) => {
      const remarks = [description, overrideReason && `gates overridden: ${overrideReason}`].filter(Boolean).join('; ');
      return [String(number), startedAt.replace(/\.\d+Z$/, 'Z'), status, type, commit.slice(0, 7), actor, remarks];
    },
  );
  terminal.print(formatColumns([HEADER, ...rows]).join('\n'));
  if (heldSource) terminal.print('Held after a rollback: --sync leaves it alone until its source changes.');
}

export function register(program: Command): void {
  withExample(program.command('history'), 'tazuna history app -e production')
    .description("list a manifest's stored revisions")
    .argument('<name>', 'the manifest')
    .action(inTerminal(history));
}
