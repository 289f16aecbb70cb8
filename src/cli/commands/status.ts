import type { Command } from 'commander';
import { withExample, withOutput, withSelection } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function status(terminal: Terminal): Promise<void> {
  const { withSession, READING_STATE, readStatus, statusText, statusMarkdown } = await import('../pipeline.ts');
  const document = await withSession(terminal, READING_STATE, readStatus);
  terminal.show(document, { text: statusText, markdown: statusMarkdown });
}

export function register(program: Command): void {
  withOutput(withSelection(withExample(program.command('status'), 'tazuna status -e production')))
    .description('show whether each deployed object is ready')
    .action(inTerminal(status));
}
