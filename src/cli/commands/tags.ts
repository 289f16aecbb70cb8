import type { Command } from 'commander';
import { commaList, withExample } from '../flags.ts';
import { inSession } from '../session.ts';

export function register(program: Command): void {
  withExample(program.command('tags'), 'tazuna tags --tags infra')
    .description('list each tag with its manifests')
    .option('-t, --tags <tags>', 'only these tags', commaList)
    .action((flags: { tags?: string[] }, command: Command) =>
      inSession(command, async ({ file, environment, log, print }) => {
        const { loadProject } = await import('../../config/load.ts');
        const { printable } = await import('../../report/printable.ts');
        const lenient = { requireEnvironment: false, requirePaths: false, strictNames: false };
        const { manifests } = await loadProject({ file, environment, ...lenient }, log);
        for (const tag of [...new Set(manifests.flatMap(({ tags }) => tags))].sort()) {
          if (flags.tags?.length && !flags.tags.includes(tag)) continue;
          const names = manifests.filter(({ tags }) => tags.includes(tag)).map(({ name }) => `- ${name}`);
          print([`${printable(tag)}:`, ...names].join('\n'));
        }
      }),
    );
}
