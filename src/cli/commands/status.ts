import type { Command } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import { refuseSingleTarget, withEnvironments, withExample, withOutput, withSelection } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags {
  environments?: string[];
  summary?: boolean;
}

async function fleetStatus(terminal: Terminal, patterns: string[] | undefined): Promise<number> {
  if (patterns) refuseSingleTarget(terminal);
  if (terminal.selection.tags.length + terminal.selection.only.length > 0) {
    throw new TazunaError('usage', 'a row is about a whole target', { remedy: 'Remove --tags and --only.' });
  }
  const { readFleetStatus, fleetStatusText, fleetStatusMarkdown } = await import('../pipeline.ts');
  const document = await readFleetStatus(terminal, patterns);
  terminal.show<typeof document>(document, { text: fleetStatusText, markdown: fleetStatusMarkdown });
  return document.targets.some(({ error }) => error) ? 1 : 0;
}

async function status(terminal: Terminal, { environments, summary }: Flags): Promise<number> {
  if (environments || summary) return fleetStatus(terminal, environments);
  const { withSession, READING_STATE, readStatus, statusText, statusMarkdown } = await import('../pipeline.ts');
  const document = await withSession(terminal, READING_STATE, readStatus);
  terminal.show(document, { text: statusText, markdown: statusMarkdown });
  return 0;
}

export function register(program: Command): void {
  withEnvironments(withOutput(withSelection(withExample(program.command('status'), 'tazuna status -e production'))))
    .description('show whether each deployed object is ready, or what is deployed where')
    .option('--summary', 'print the one row that --environments would print for this target')
    .action(inTerminal(status));
}
