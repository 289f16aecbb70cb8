import { type Command, InvalidArgumentError } from 'commander';
import type { ImportRequest } from '../../engine/secret-import/import-secrets.ts';
import { withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

function hostName(text: string): string {
  if (!/^[^\s/?#]+$/.test(text)) throw new InvalidArgumentError('Give a host alone, such as example.1password.com.');
  return text;
}

function vaultName(text: string): string {
  if (/^-|^\s*$|\p{Cc}/u.test(text)) throw new InvalidArgumentError("Give the vault's name or ID.");
  return text;
}

async function secretToGenesisSecret(terminal: Terminal, flags: ImportRequest): Promise<void> {
  const { importSecrets } = await import('../../engine/secret-import/import-secrets.ts');
  await importSecrets(terminal, flags, terminal.print);
}

export function register(program: Command): void {
  const example = 'tazuna secret-to-genesissecret --op-host example.1password.com --vault shop --namespace shop';
  withExample(program.command('secret-to-genesissecret'), example)
    .description("copy the cluster's Secrets to 1Password, and write a GenesisSecret file for each")
    .requiredOption('--op-host <host>', "your 1Password account's host, for the files' URIs", hostName)
    .requiredOption('--vault <name>', 'the vault to create the items in', vaultName)
    .option('--namespace <name>', 'the namespace to read, or "" for all', 'default')
    .option('--label-selector <selector>', 'only Secrets with these labels, such as app=shop,tier=db')
    .option('--name-regex <pattern>', 'only Secrets with a match in their name')
    .option('--note <text>', "add this to each new item's notes")
    .option('--dump-dir <folder>', 'where to write NAME.yaml', '.')
    .option('--dry-run', 'check everything, but create no item and write no file')
    .action(inTerminal(secretToGenesisSecret));
}
