import type { Command } from 'commander';
import { type SelectionFlags, selectionOf, withExample, withOutput, withSelection } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function status(terminal: Terminal, flags: SelectionFlags): Promise<void> {
  const { withSession, READING_STATE, readStatus, statusText, statusMarkdown } = await import('../pipeline.ts');
  const document = await withSession(terminal, READING_STATE, (session) => readStatus(session, selectionOf(flags)));
  terminal.show(document, { text: statusText, markdown: statusMarkdown });
}

export function register(program: Command): void {
  const command = withOutput(withSelection(withExample(program.command('status'), 'tazuna status -e production')))
    .description('show whether each deployed object is ready')
    .action((flags: SelectionFlags) => inTerminal(command, (terminal) => status(terminal, flags)));
}
