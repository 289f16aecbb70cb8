import type { Command } from 'commander';
import { formatColumns } from '../../report/text/columns.ts';
import { commitOf, isHeld } from '../../state/lifecycle.ts';
import { withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

const HEADER = ['REVISION', 'STARTED', 'STATUS', 'TYPE', 'COMMIT', 'ACTOR', 'DESCRIPTION'];

async function history(terminal: Terminal, name: string): Promise<void> {
  const { withSession, READING_STATE, recordOf } = await import('../pipeline.ts');
  const record = await withSession(terminal, READING_STATE, async (session) => recordOf(session, name));
  const rows = record.revisions.map((revision) => {
    const {
      number,
      startedAt,
      status,
      type,
      actor = '',
      description,
      pullRequests,
      approvers,
      overrideReason,
    } = revision;
    const commit = commitOf(revision, record.revisions)?.slice(0, 7) ?? '';
    const pulls = pullRequests?.length && `pull request ${pullRequests.map((each) => `#${each}`).join(', ')}`;
    const approval = approvers?.length && `approved by ${approvers.join(', ')}`;
    const remarks = [description, pulls, approval, overrideReason && `gates overridden: ${overrideReason}`]
      .filter(Boolean)
      .join('; ');
    return [String(number), startedAt.replace(/\.\d+Z$/, 'Z'), status, type, commit, actor, remarks];
  });
  terminal.print(formatColumns([HEADER, ...rows]).join('\n'));
  if (isHeld(record)) terminal.print('Held after a rollback: --sync leaves it alone until its source changes.');
}

export function register(program: Command): void {
  withExample(program.command('history'), 'tazuna history app -e production')
    .description("list a manifest's stored revisions")
    .argument('<name>', 'the manifest')
    .action(inTerminal(history));
}
