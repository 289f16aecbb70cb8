// Hands Helm a chart that was changed in memory.
import { randomUUID } from 'node:crypto';
import { mkdtemp, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Chart, type ChartFiles, loadChart } from './chart.ts';
import { type HelmContext, runHelm } from './run-helm.ts';

/** A folder of templates that Helm runs before all of `files`, because it runs the deepest path first. */
export function firstTemplatesFolder(files: ChartFiles): string {
  const depth = [...files.keys()].reduce((deepest, path) => Math.max(deepest, path.split('/').length), 0);
  return `templates/${'tazuna/'.repeat(depth)}`;
}

/** The files that Helm would load: it skips hidden templates, and only it knows what `.helmignore` leaves out. */
export async function packagedFiles(chart: Chart, context: HelmContext): Promise<ChartFiles> {
  if (chart.isArchive) return chart.files;
  if (!chart.files.has('.helmignore'))
    return new Map([...chart.files].filter(([path]) => !path.startsWith('templates/.')));
  const folder = await mkdtemp(join(context.scratch, 'package-'));
  await runHelm(['package', chart.path, '--destination', folder], context);
  const [archive = ''] = await readdir(folder);
  return (await loadChart(join(folder, archive))).files;
}

/**
 * Hands Helm the archive as a file, since it cannot read a chart from a pipe. On Linux the file is unlinked before it
 * is written and passed as a descriptor, so that a killed run leaves no decrypted secrets behind.
 */
export async function withArchive<T>(
  archive: Buffer,
  { scratch }: HelmContext,
  use: (path: string, descriptors?: number[]) => Promise<T>,
): Promise<T> {
  const path = join(scratch, `${randomUUID()}.tgz`);
  const file = await open(path, 'wx+', 0o600);
  try {
    const nameless = process.platform === 'linux';
    if (nameless) await rm(path);
    await file.writeFile(archive);
    return await (nameless ? use('/dev/fd/3', [file.fd]) : use(path));
  } finally {
    await file.close();
    await rm(path, { force: true });
  }
}
