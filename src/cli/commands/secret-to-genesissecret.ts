import type { Command } from 'commander';
import { TazunaError } from '../../base/errors.ts';
import { inTerminal } from '../terminal.ts';

/** Go Tazuna's migration command. It is registered only to tell the user what to do instead. */
export function register(program: Command): void {
  program
    .command('secret-to-genesissecret', { hidden: true })
    .allowUnknownOption()
    .allowExcessArguments()
    .action(
      inTerminal(async () => {
        const remedy = 'Run it once with Go Tazuna: the GenesisSecret files that it writes work here.';
        throw new TazunaError('usage', 'secret-to-genesissecret is not supported', { remedy });
      }),
    );
}
