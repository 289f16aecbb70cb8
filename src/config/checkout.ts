// What git and the CI runner know about the repository that holds a tazuna.yaml. Nothing here needs either of them.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { runTool } from '../base/system/process.ts';
import { repositoryRoot } from '../base/system/repository-root.ts';
import type { FileLocation } from '../contract/origin.ts';

interface Caller {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export interface Checkout {
  location: FileLocation;
  /** The top of the repository. Absent for a file that is in none. */
  root?: string;
  /** The repository of each remote. A clone of a fork has several. */
  remotes: string[];
}

/** The lines that git prints. Undefined if git is missing or fails. */
async function git(
  cwd: string,
  args: string[],
  { env, signal }: Caller,
  input?: string,
): Promise<string[] | undefined> {
  try {
    const { stdout } = await runTool('git', ['-c', 'core.quotePath=false', ...args], { env, signal, cwd, input });
    return stdout.split('\n').filter(Boolean);
  } catch (thrown) {
    if (!(thrown instanceof TazunaError) || thrown.code === 'cancelled') throw thrown;
    return undefined;
  }
}

/**
 * The `owner/name` of a remote URL, the same over ssh and https. The host is left out, because ssh aliases rename it.
 * Undefined for a remote that is a local folder.
 */
export function repositoryOf(url: string): string | undefined {
  const [address = ''] = url.split(/[?#]/);
  const remote = /^(?!file:)[a-z+]+:\/\/(?:.*@)?[^/]+\/(.+)|^(?:.*@)?[^/:]{2,}:(?!\/\/)(.+)/i.exec(address);
  const path = (remote?.[1] ?? remote?.[2] ?? '').toLowerCase().replace(/^\/+|(\.git)?\/*$/g, '');
  return /^[\w.~%/-]+$/.test(path) ? path : undefined;
}

/** `origin` comes first. */
async function remotesOf(root: string, caller: Caller): Promise<string[]> {
  const lines = (await git(root, ['remote', '--verbose'], caller)) ?? [];
  const ordered = [...lines.filter((line) => line.startsWith('origin\t')), ...lines];
  return [...new Set(ordered.flatMap((line) => repositoryOf(line.split(/\s/)[1] ?? '') ?? []))];
}

async function hasWholeHistory(root: string, caller: Caller): Promise<boolean> {
  return (await git(root, ['rev-parse', '--is-shallow-repository', 'HEAD'], caller))?.[0] === 'false';
}

async function firstCommitOf(root: string, caller: Caller): Promise<string | undefined> {
  if (!(await hasWholeHistory(root, caller))) return undefined;
  return (await git(root, ['rev-list', '--first-parent', '--max-parents=0', 'HEAD'], caller))?.[0];
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

function workspaceHolding(file: string, { GITHUB_WORKSPACE }: NodeJS.ProcessEnv): string | undefined {
  if (!GITHUB_WORKSPACE) return undefined;
  const workspace = realPath(resolve(GITHUB_WORKSPACE));
  const path = relative(workspace, file);
  return isAbsolute(path) || path.startsWith(`..${sep}`) ? undefined : workspace;
}

export async function checkoutOf(givenFile: string, caller: Caller): Promise<Checkout> {
  const { env } = caller;
  const file = realPath(resolve(givenFile));
  // On a runner without git, actions/checkout unpacks an archive into the workspace.
  const workspace = workspaceHolding(file, env);
  const root = repositoryRoot(dirname(file)) ?? workspace;
  if (!root) return { location: { path: file }, remotes: [] };
  const path = relative(root, file).replaceAll(sep, '/');
  const remotes = await remotesOf(root, caller);
  const workflowRepository = env.GITHUB_REPOSITORY?.toLowerCase();
  const repository = remotes[0] ?? (root === workspace ? workflowRepository : undefined);
  if (!repository) return { root, remotes, location: { path, firstCommit: await firstCommitOf(root, caller) } };
  // A workflow can check out another repository than its own, and then the runner's number is not that one's.
  const repositoryId = (repository === workflowRepository && env.GITHUB_REPOSITORY_ID) || undefined;
  return { root, remotes: [...new Set([repository, ...remotes])], location: { path, repository, repositoryId } };
}

/** Whether the repository has the file, though a sparse checkout leaves it out. */
export async function isLeftOut(root: string, path: string, caller: Caller): Promise<boolean> {
  const lines = await git(root, ['ls-files', '-t', '--', `:(literal)${path}`], caller);
  return lines?.[0]?.startsWith('S ') ?? false;
}

/** Paths from `root` of the YAML files that may be a tazuna.yaml, under any name. */
export async function projectFileCandidates(root: string, caller: Caller): Promise<string[]> {
  const search = ['grep', '--untracked', '-lIiE', '^(kind: *.?Tazuna| +manifests:)', '--', '*.yaml', '*.yml'];
  return (await git(root, search, caller)) ?? [];
}

/** Those of `commits` that the repository has. Undefined if its history is not all here, as in a shallow clone. */
export async function commitsAmong(root: string, commits: string[], caller: Caller): Promise<Set<string> | undefined> {
  if (!(await hasWholeHistory(root, caller))) return undefined;
  const types = await git(root, ['cat-file', '--batch-check=%(objecttype)'], caller, `${commits.join('\n')}\n`);
  return types && new Set(commits.filter((_, index) => types[index] === 'commit'));
}
