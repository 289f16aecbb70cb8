import { createHash } from 'node:crypto';
import { chmod, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFile, downloadTool, extractTar, find } from '@actions/tool-cache';
import { messageOf, TazunaError } from '../../base/errors.ts';
import type { InstallableTool } from '../workflow/inputs.ts';
import { makeTempFolder } from '../workflow/log.ts';
import { platformOf, releaseOf } from './releases.ts';

/** The SHA-256 that a list in the format of `sha256sum` gives for `fileName`. */
function listedChecksum(list: string, fileName: string): string | undefined {
  const rows = list.split('\n').map((line) => line.trim().split(/\s+\*?/));
  return rows.find(([, name]) => name === fileName)?.[0]?.toLowerCase();
}

async function download(url: string, destination: string): Promise<Buffer> {
  try {
    return await readFile(await downloadTool(url, destination));
  } catch (cause) {
    throw new Error(`${url} could not be downloaded (${messageOf(cause)})`, { cause });
  }
}

async function downloadProgram(
  tool: InstallableTool,
  version: string,
  mirror: string | undefined,
  scratch: string,
): Promise<string> {
  const platform = platformOf(process.platform, process.arch);
  if (!platform) throw new Error(`there is no installer for ${process.platform} on ${process.arch}`);
  const { origin, folder, archive, checksums, program } = releaseOf(tool, version, platform);
  const base = `${mirror ?? origin}${folder}`;

  const list = await download(base + checksums, join(scratch, checksums));
  const expected = listedChecksum(list.toString(), archive);
  if (!expected) throw new Error(`${base}${checksums} has no checksum for ${archive}`);
  const bytes = await download(base + archive, join(scratch, archive));
  const actual = createHash('sha256').update(bytes).digest('hex');
  if (actual !== expected) throw new Error(`the SHA-256 of ${archive} is ${actual}, but ${checksums} says ${expected}`);

  const path = join(await extractTar(join(scratch, archive), join(scratch, 'unpacked')), program);
  await chmod(path, 0o755);
  return path;
}

/** Returns the program's folder in the runner's tool cache. A download is cached only if its checksum matches. */
export async function installTool(tool: InstallableTool, version: string, mirror: string | undefined): Promise<string> {
  // Other actions cache these tools under their bare names, in other layouts and without verifying them.
  const cacheName = `tazuna-${tool}`;
  const cached = find(cacheName, version);
  if (cached) return cached;
  const scratch = await makeTempFolder();
  try {
    return await cacheFile(await downloadProgram(tool, version, mirror, scratch), tool, cacheName, version);
  } catch (cause) {
    throw new TazunaError('missing-tool', `Cannot install ${tool} ${version}: ${messageOf(cause)}.`, {
      remedy: `Check the inputs ${tool}-version and tools-mirror, or install ${tool} in an earlier step.`,
      cause,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
