import type { Command } from 'commander';
import { outputOption, withExample } from '../flags.ts';
import { buildRequestOf, type RenderFlags, withRenderFlags } from '../run-flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function printObjects(terminal: Terminal, flags: RenderFlags): Promise<void> {
  const { build, toYaml } = await import('../pipeline.ts');
  const { manifests } = await build(terminal, buildRequestOf(flags));
  terminal.printUnredacted(
    manifests.flatMap(({ objects }) => objects.map(({ object }) => toYaml(object))).join('---\n'),
  );
}

export function register(program: Command): void {
  const command = withRenderFlags(withExample(program.command('build'), 'tazuna build -e staging --only app'))
    .description('print the rendered objects as YAML, secrets included; needs no cluster')
    .action(inTerminal(printObjects));
  // The action passes `--output json` to get errors as JSON.
  command.addOption(outputOption().hideHelp());
}
