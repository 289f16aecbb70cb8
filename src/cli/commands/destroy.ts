import type { Command } from 'commander';
import { parseBoolean } from '../../base/boolean.ts';
import { TazunaError } from '../../base/errors.ts';
import type { PreviewEntry } from '../../contract/previews.ts';
import { withExample, withIgnored, withOutput, withPolicyFiles, withSelection } from '../flags.ts';
import { type WriteFlags, withConcurrency, withWriteFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';
import { removalOptionsOf, showPreviews } from './previews.ts';

interface Flags extends WriteFlags {
  force?: boolean;
  hooks: boolean;
  policyFile?: string[];
}

/** Go Tazuna's destroy renders and so has these flags. Ours works from state and ignores them. */
const IGNORED = ['--offline', '--no-cache', '--allow-destructive'];

async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  process.stderr.write(`${question} [y/N] `);
  for await (const answer of createInterface({ input: process.stdin, signal })) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(answer.trim());
  }
  throw new TazunaError('usage', 'destroy got no answer; nothing was deleted', { remedy: 'In a script, add --force.' });
}

/** Deletes the preview's whole namespace. Nothing in it is worth keeping, so no variable has to allow that. */
function destroyPreview(terminal: Terminal, flags: Flags): Promise<void> {
  return showPreviews(terminal, {
    ...removalOptionsOf(flags),
    async choose(previews: PreviewEntry[], context: string): Promise<PreviewEntry[]> {
      const own = previews.filter(({ stray }) => !stray);
      const question = `Delete namespace ${own.map(({ namespace }) => namespace).join(', ')} from context ${context}, with its data?`;
      if (flags.force || own.length === 0 || (await confirm(question, terminal.signal))) return own;
      throw new TazunaError('cancelled', 'Nothing was deleted.');
    },
  });
}

async function destroy(terminal: Terminal, flags: Flags): Promise<void> {
  const { preview, selection } = terminal;
  if (preview && selection.tags.length + selection.only.length === 0) return destroyPreview(terminal, flags);
  const { withSession, desiredForDestroy, runDeployment } = await import('../pipeline.ts');
  const options = { guarded: true, concurrency: flags.concurrency, policyFiles: flags.policyFile };
  await withSession(terminal, options, async (session) => {
    if (!preview && !parseBoolean(terminal.env.TAZUNA_DESTROY_EXECUTABLE ?? '')) {
      throw new TazunaError('usage', 'destroy is blocked; nothing was deleted', {
        remedy: 'Set TAZUNA_DESTROY_EXECUTABLE=true to allow it.',
      });
    }
    if (!flags.force) {
      const { desiredManifests } = await desiredForDestroy(session, terminal.selection);
      const names = desiredManifests.map(({ manifest }) => manifest.name).join(', ') || 'no manifest';
      const question = `Delete the objects of ${names} from context ${session.target.context}, with their data?`;
      if (!(await confirm(question, terminal.signal))) return terminal.log.info('Nothing was deleted.');
    }
    return runDeployment(terminal, session, flags, {
      command: 'destroy',
      desiredStateOf: (current) => desiredForDestroy(current, terminal.selection, !flags.hooks),
      allowDestructive: true,
    });
  });
}

export function register(program: Command): void {
  const example = 'TAZUNA_DESTROY_EXECUTABLE=true tazuna destroy -e staging --force';
  const command = withExample(program.command('destroy'), example);
  withWriteFlags(withConcurrency(withOutput(withSelection(withPolicyFiles(command)))))
    .description('delete what state lists, in reverse order; needs TAZUNA_DESTROY_EXECUTABLE=true')
    .option('--force', 'do not ask')
    .option('--no-hooks', 'do not run uninstall hooks')
    .action(inTerminal(destroy));
  withIgnored(command, IGNORED);
}
