import type { Command } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import type { Removal } from '../../engine/commands/previews.ts';
import { durationMs, withExample, withOutput } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags {
  timeout?: number;
  actor?: string;
  hooks: boolean;
}

/** Lists the previews, or removes those that `removal` chooses. Throws afterwards if one of those remains. */
export async function showPreviews(terminal: Terminal, removal?: Removal): Promise<void> {
  const { managePreviews } = await import('../../engine/commands/previews.ts');
  const { previewsText, previewsMarkdown } = await import('../../report/previews.ts');
  const document = await managePreviews(terminal, removal);
  terminal.show(document, { text: previewsText, markdown: previewsMarkdown });
  const [first, ...others] = document.previews.flatMap(({ error }) => error ?? []);
  if (!first) return;
  const problems = others.map(({ message }) => ({ severity: 'error' as const, message }));
  throw new TazunaError(first.code, first.message, { remedy: first.remedy, problems });
}

export function removalOptionsOf({ timeout, actor, hooks }: Flags): Omit<Removal, 'choose'> {
  return { timeoutMs: timeout, actor, skipHooks: !hooks };
}

function remove(terminal: Terminal, operands: string[], flags: Flags): Promise<void> {
  const namespaces = operands.map((operand) => operand.replace(/@.*/, ''));
  const choose: Removal['choose'] = (previews) => {
    for (const name of namespaces.filter((each) => !previews.some(({ namespace }) => namespace === each)))
      terminal.log.warn(`Namespace ${name} is not among the previews, so nothing is done to it.`);
    return previews.filter(({ namespace }) => namespaces.includes(namespace));
  };
  return showPreviews(terminal, { ...removalOptionsOf(flags), choose, listed: operands });
}

export function register(program: Command): void {
  const previews = withExample(program.command('previews'), 'tazuna previews list -e preview');
  previews.description("list or remove pull requests' previews; needs no valid file");
  withOutput(withExample(previews.command('list'), 'tazuna previews list -e preview'))
    .description("list this repository's previews of an environment")
    .action(inTerminal((terminal) => showPreviews(terminal)));
  withOutput(withExample(previews.command('remove'), 'tazuna previews remove -e preview shop-pr-12 shop-pr-14'))
    .description('remove listed previews with all their data, without asking')
    .argument('<namespaces...>', 'their namespaces; NAMESPACE@DEPLOYED_AT keeps one that was deployed again since')
    .option('--timeout <duration>', 'the deadline of each wait (default: 5m)', durationMs)
    .option('--actor <name>', 'who to record as the holder of the lock (default: the local user)')
    .option('--no-hooks', 'do not run uninstall hooks')
    .action(inTerminal(remove));
}
