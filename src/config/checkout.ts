// Finds out about the repository of a tazuna.yaml from git and the CI runner. It works without either.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { runTool } from '../base/system/process.ts';
import { repositoryRoot } from '../base/system/repository-root.ts';
import type { FileLocation } from '../contract/origin.ts';

interface GitContext {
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
async function git(cwd: string, args: string[], context: GitContext, input?: string): Promise<string[] | undefined> {
  const { env, signal } = context;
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

/** The repository of each remote, with `origin` first. */
async function remotesOf(root: string, context: GitContext): Promise<string[]> {
  const lines = (await git(root, ['remote', '--verbose'], context)) ?? [];
  const ordered = [...lines.filter((line) => line.startsWith('origin\t')), ...lines];
  return [...new Set(ordered.flatMap((line) => repositoryOf(line.split(/\s/)[1] ?? '') ?? []))];
}

async function hasWholeHistory(root: string, context: GitContext): Promise<boolean> {
  return (await git(root, ['rev-parse', '--is-shallow-repository', 'HEAD'], context))?.[0] === 'false';
}

async function firstCommitOf(root: string, context: GitContext): Promise<string | undefined> {
  if (!(await hasWholeHistory(root, context))) return undefined;
  return (await git(root, ['rev-list', '--first-parent', '--max-parents=0', 'HEAD'], context))?.[0];
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

function workspaceContaining(file: string, { GITHUB_WORKSPACE }: NodeJS.ProcessEnv): string | undefined {
  if (!GITHUB_WORKSPACE) return undefined;
  const workspace = realPath(resolve(GITHUB_WORKSPACE));
  const path = relative(workspace, file);
  return isAbsolute(path) || path.startsWith(`..${sep}`) ? undefined : workspace;
}

export async function checkoutOf(givenFile: string, context: GitContext): Promise<Checkout> {
  const { env } = context;
  const file = realPath(resolve(givenFile));
  // On a runner without git, actions/checkout unpacks an archive into the workspace.
  const workspace = workspaceContaining(file, env);
  const root = repositoryRoot(dirname(file)) ?? workspace;
  if (!root) return { location: { path: file }, remotes: [] };
  const path = relative(root, file).replaceAll(sep, '/');
  const remotes = await remotesOf(root, context);
  const workflowRepository = env.GITHUB_REPOSITORY?.toLowerCase();
  const repository = remotes[0] ?? (root === workspace ? workflowRepository : undefined);
  if (!repository) return { root, remotes, location: { path, firstCommit: await firstCommitOf(root, context) } };
  // GITHUB_REPOSITORY_ID is that of the workflow's repository, and a workflow can check out another one.
  const repositoryId = (repository === workflowRepository && env.GITHUB_REPOSITORY_ID) || undefined;
  return { root, remotes: [...new Set([repository, ...remotes])], location: { path, repository, repositoryId } };
}

/** Whether the repository has the file, though a sparse checkout leaves it out. */
export async function isLeftOut(root: string, path: string, context: GitContext): Promise<boolean> {
  const lines = await git(root, ['ls-files', '-t', '--', `:(literal)${path}`], context);
  return lines?.[0]?.startsWith('S ') ?? false;
}

/** Paths from `root` of the YAML files that may be a tazuna.yaml, under any name. */
export async function projectFileCandidates(root: string, context: GitContext): Promise<string[]> {
  const search = ['grep', '--untracked', '-lIiE', '^(kind: *.?Tazuna| +manifests:)', '--', '*.yaml', '*.yml'];
  return (await git(root, search, context)) ?? [];
}

/** Those of `commits` that the repository has. Undefined if its history is not all here, as in a shallow clone. */
export async function commitsAmong(
  root: string,
  commits: string[],
  context: GitContext,
): Promise<Set<string> | undefined> {
  if (!(await hasWholeHistory(root, context))) return undefined;
  const types = await git(root, ['cat-file', '--batch-check=%(objecttype)'], context, `${commits.join('\n')}\n`);
  return types && new Set(commits.filter((_, index) => types[index] === 'commit'));
}
