import type { Command } from 'commander';
import { commaList, withExample } from '../flags.ts';
import { inTerminal, type Terminal } from '../terminal.ts';

async function listTags({
  file,
  environment,
  preview,
  selection,
  log,
  print,
  redactor,
  signal,
}: Terminal): Promise<void> {
  const { loadProject } = await import('../../config/load.ts');
  const { printable } = await import('../../base/printable.ts');
  const { manifests } = await loadProject({ file, environment, preview, run: { redactor, signal } }, log);
  for (const tag of [...new Set(manifests.flatMap(({ tags }) => tags))].sort()) {
    if (selection.tags.length > 0 && !selection.tags.includes(tag)) continue;
    const names = manifests.filter(({ tags }) => tags.includes(tag)).map(({ name }) => `- ${name}`);
    print([`${printable(tag)}:`, ...names].join('\n'));
  }
}

export function register(program: Command): void {
  withExample(program.command('tags'), 'tazuna tags --tags infra')
    .description('list each tag with its manifests')
    .option('-t, --tags <tags>', 'only these tags', commaList)
    .action(inTerminal(listTags));
}
