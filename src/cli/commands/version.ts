import type { Command } from 'commander';
import { VERSION } from '../../base/version.ts';
import { withExample } from '../flags.ts';

/** Upstream's layout. The bundle is committed, so it cannot hold its own commit or a build date. */
export function versionLine(): string {
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  return `tazuna ${VERSION} (commit none, built unknown, ${process.platform}/${architecture})`;
}

export function register(program: Command): void {
  withExample(program.command('version'), 'tazuna version')
    .description('print the version')
    .action(() => console.log(versionLine()));
}
