import { createHash } from 'node:crypto';
import { chmod, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFile, downloadTool, extractTar, find } from '@actions/tool-cache';
import { messageOf, TazunaError } from '../../base/errors.ts';
import { findTool } from '../../base/system/process.ts';
import type { CheckDocument } from '../../contract/documents.ts';
import { type InstallableTool, TOOLS } from '../workflow/inputs.ts';
import { makeTempFolder } from '../workflow/log.ts';
import { DEFAULT_VERSIONS, platformOf, releaseOf } from './releases.ts';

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

  const downloaded = join(scratch, archive);
  const path = program ? join(await extractTar(downloaded, join(scratch, 'unpacked')), program) : downloaded;
  await chmod(path, 0o755);
  return path;
}

/** Returns the program's folder in the runner's tool cache. A download is cached only if its checksum matches. */
async function installTool(tool: InstallableTool, version: string, mirror: string | undefined): Promise<string> {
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

interface ToolSettings {
  /** Versions that the user asked for. An empty one counts as absent. */
  versions: Partial<Record<InstallableTool, string>>;
  /** Replaces the origin of every download. */
  mirror?: string;
  /** Its PATH shows what the runner has. */
  env: NodeJS.ProcessEnv;
  /** Whether kubectl cannot stand in for kustomize. */
  standaloneKustomize?: boolean;
}

function exactVersion(tool: InstallableTool, given: string): string {
  const version = /^v?(\d+\.\d+\.\d+(?:-[\da-z.-]+)?)$/i.exec(given.trim())?.[1];
  if (version) return version;
  throw new TazunaError('usage', `The input ${tool}-version is "${given}", which is not an exact version.`, {
    remedy: `Give three numbers, such as ${DEFAULT_VERSIONS[tool]}.`,
  });
}

function mirrorBase(mirror: string): string {
  if (/^https?:\/\/[^\s@?#]+$/.test(mirror) && URL.canParse(mirror)) return mirror.replace(/\/+$/, '');
  throw new TazunaError('usage', 'The input tools-mirror is not an HTTP or HTTPS URL without credentials or a query.', {
    remedy: 'Give a URL such as https://mirror.example.com/tools.',
  });
}

function isOnRunner(tool: InstallableTool, env: NodeJS.ProcessEnv, standaloneKustomize?: boolean): boolean {
  const programs = tool === 'kustomize' && !standaloneKustomize ? [tool, 'kubectl'] : [tool];
  return programs.some((program) => findTool(program, env));
}

/**
 * Installs each tool that has a given version, and each that is needed and lacking.
 * Returns the folders to put first on the engine's PATH.
 */
export async function ensureTools(
  needed: CheckDocument['tools'],
  { versions, mirror, env, standaloneKustomize }: ToolSettings,
): Promise<string[]> {
  if (needed.includes('op') && !findTool('op', env)) {
    throw new TazunaError('missing-tool', 'A manifest reads from 1Password, but op is not on the PATH.', {
      remedy: 'Add a step that uses 1password/install-cli-action, and set OP_SERVICE_ACCOUNT_TOKEN for this step.',
    });
  }
  const isNeeded = (tool: InstallableTool): boolean =>
    needed.includes(tool) || (tool === 'helm' && needed.includes('helmfile'));
  const wanted = TOOLS.filter(
    (tool) => versions[tool] || (isNeeded(tool) && !isOnRunner(tool, env, standaloneKustomize)),
  );
  const installs = wanted.map((tool) => [tool, exactVersion(tool, versions[tool] || DEFAULT_VERSIONS[tool])] as const);
  const base = mirror ? mirrorBase(mirror) : undefined;
  return Promise.all(installs.map(([tool, version]) => installTool(tool, version, base)));
}
