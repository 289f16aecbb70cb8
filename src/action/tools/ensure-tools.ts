import { TazunaError } from '../../base/errors.ts';
import { findTool } from '../../base/system/process.ts';
import type { CheckDocument } from '../../contract/documents.ts';
import { type InstallableTool, TOOLS } from '../workflow/inputs.ts';
import { installTool } from './install-tool.ts';
import { DEFAULT_VERSIONS } from './releases.ts';

interface ToolSettings {
  /** Versions that the user asked for. An empty one counts as absent. */
  versions: Partial<Record<InstallableTool, string>>;
  /** Replaces the origin of every download. */
  mirror?: string;
  /** Its PATH shows what the runner has. */
  env: NodeJS.ProcessEnv;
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

function isOnRunner(tool: InstallableTool, env: NodeJS.ProcessEnv): boolean {
  const programs = tool === 'kustomize' ? [tool, 'kubectl'] : [tool];
  return programs.some((program) => findTool(program, env));
}

/**
 * Installs each tool that has a given version, and each that is needed and lacking.
 * Returns the folders to put first on the engine's PATH.
 */
export async function ensureTools(
  needed: CheckDocument['tools'],
  { versions, mirror, env }: ToolSettings,
): Promise<string[]> {
  if (needed.includes('op') && !findTool('op', env)) {
    throw new TazunaError('missing-tool', 'A manifest reads from 1Password, but op is not on the PATH.', {
      remedy: 'Add a step that uses 1password/install-cli-action, and set OP_SERVICE_ACCOUNT_TOKEN for this step.',
    });
  }
  const isNeeded = (tool: InstallableTool): boolean =>
    needed.includes(tool) || (tool === 'helm' && needed.includes('helmfile'));
  const wanted = TOOLS.filter((tool) => versions[tool] || (isNeeded(tool) && !isOnRunner(tool, env)));
  const installs = wanted.map((tool) => [tool, exactVersion(tool, versions[tool] || DEFAULT_VERSIONS[tool])] as const);
  const base = mirror ? mirrorBase(mirror) : undefined;
  return Promise.all(installs.map(([tool, version]) => installTool(tool, version, base)));
}
