import type { Command } from 'commander';
import { type SelectionFlags, selectionOf, withExample, withOutput, withSelection } from '../flags.ts';
import { inSession, type Session } from '../terminal.ts';

async function status(session: Session, flags: SelectionFlags): Promise<void> {
  const { withSite, READING_STATE, readStatus, statusText, statusMarkdown } = await import('../pipeline.ts');
  const document = await withSite(session, READING_STATE, (site) => readStatus(site, selectionOf(flags)));
  session.show(document, { text: statusText, markdown: statusMarkdown });
}

export function register(program: Command): void {
  const command = withOutput(withSelection(withExample(program.command('status'), 'tazuna status -e production')))
    .description('show whether each deployed object is ready')
    .action((flags: SelectionFlags) => inSession(command, (session) => status(session, flags)));
}
