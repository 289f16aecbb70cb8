import type { Command } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import { inTerminal } from '../terminal.ts';

/** Upstream's migration command, which is refused by name. */
export function register(program: Command): void {
  const command = program
    .command('secret-to-genesissecret', { hidden: true })
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() =>
      inTerminal(command, async () => {
        const remedy = 'Run it once with Go Tazuna: the GenesisSecret files that it writes work here.';
        throw new TazunaError('usage', 'secret-to-genesissecret is not supported', { remedy });
      }),
    );
}
