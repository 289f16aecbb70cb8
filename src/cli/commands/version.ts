import type { Command } from 'commander';
import { VERSION } from '../../base/version.ts';
import { withExample } from '../flags.ts';

/** In Go Tazuna's layout. The bundle is committed, so it cannot know its own commit or build date. */
export function versionLine(): string {
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  return `tazuna ${VERSION} (commit none, built unknown, ${process.platform}/${architecture})`;
}

export function register(program: Command): void {
  withExample(program.command('version'), 'tazuna version')
    .description('print the version')
    .action(() => console.log(versionLine()));
}
