import type { Command } from 'commander';
import { commaList, withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

interface Flags {
  tags?: string[];
}

async function listTags({ file, environment, log, print }: Terminal, flags: Flags): Promise<void> {
  const { loadProject } = await import('../../config/load.ts');
  const { printable } = await import('../../base/printable.ts');
  const lenient = { requireEnvironment: false, requirePaths: false, strictNames: false };
  const { manifests } = await loadProject({ file, environment, ...lenient }, log);
  for (const tag of [...new Set(manifests.flatMap(({ tags }) => tags))].sort()) {
    if (flags.tags?.length && !flags.tags.includes(tag)) continue;
    const names = manifests.filter(({ tags }) => tags.includes(tag)).map(({ name }) => `- ${name}`);
    print([`${printable(tag)}:`, ...names].join('\n'));
  }
}

export function register(program: Command): void {
  const command = withExample(program.command('tags'), 'tazuna tags --tags infra')
    .description('list each tag with its manifests')
    .option('-t, --tags <tags>', 'only these tags', commaList)
    .action((flags: Flags) => inTerminal(command, (terminal) => listTags(terminal, flags)));
}
