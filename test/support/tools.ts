import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const REPO_ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The folders that scripts/tools.txt fills. */
export type Toolset = 'main' | 'helm3' | 'sops' | 'tfstate' | 'node24' | 'node20' | `kubernetes-1.${number}`;

function installed(path: string): string {
  if (!existsSync(path)) throw new Error(`${path} is missing. Run scripts/setup.sh to install the test tools.`);
  return path;
}

function binFolder(toolset: Toolset): string {
  return installed(join(REPO_ROOT, '.tools', toolset, 'bin'));
}

export function toolPath(name: string, toolset: Toolset = 'main'): string {
  return installed(join(binFolder(toolset), name));
}

/** A PATH with the given toolsets first, then the main tools and Node 24, then the system's programs. */
export function pathWithTools(...first: Toolset[]): string {
  const toolsets: Toolset[] = [...first, 'main', 'node24'];
  return [...toolsets.map(binFolder), process.env.PATH].join(delimiter);
}

/** Trades memory for time in the Go programs. Only for tests: the benchmark measures them as they come. */
export const GO_TUNING = process.env.VITEST ? { GOGC: '400' } : {};

/** Keeps the AWS SDK from asking the machine's metadata service for credentials. */
export const NO_AWS_METADATA = { AWS_EC2_METADATA_DISABLED: 'true' };

/** V8's optimising compilers and helper threads cost a short run more time than they save. Only for tests. */
export const SHORT_RUN_FLAGS = process.env.VITEST
  ? ['--max-opt=1', '--single-threaded-gc', '--min-semi-space-size=16']
  : [];

export interface RunOptions {
  cwd?: string;
  /** The whole environment. Default: only a PATH with the tools. */
  env?: NodeJS.ProcessEnv;
  input?: string;
}

/** Runs a program and returns its standard output. Rejects, with its standard error, unless it exits with 0. */
export function run(program: string, args: string[], { cwd, env, input }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: env ?? { PATH: pathWithTools(), ...GO_TUNING }, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    // A program may exit without reading its input; its exit code tells the outcome.
    child.stdin?.on('error', () => {}).end(input);
  });
}
