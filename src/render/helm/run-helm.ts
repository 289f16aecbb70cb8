import { resolve } from 'node:path';
import { runTool, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import type { RenderContext } from '../render-context.ts';
import { readInputFiles } from '../tool/input-files.ts';
import type { InputFile } from '../tool/input-words.ts';
import { rendererFailure } from '../tool/quoted-input.ts';
import { runRenderer } from '../tool/run-renderer.ts';
import { loadChart } from './chart.ts';

const DOCUMENTATION = /\.md$|(?:^|\/)LICENSE$/;
const VALUES_FILE = /(?:^|\/)values\.yaml$/;

/** Where this process finds the chart of `helm template NAME CHART`. A descriptor has another number here. */
export function chartLocation(args: string[], { cwd = '', descriptors }: Partial<ToolOptions>): string {
  return descriptors?.length ? `/dev/fd/${descriptors[0]}` : resolve(cwd, args[2] ?? '');
}

/** What `helm template NAME CHART FLAGS...` read: the chart, the values files, `--set` flags and standard input. */
async function templateInputs(args: string[], options: ToolOptions): Promise<InputFile[]> {
  const { input = '', cwd = '' } = options;
  const [, release = '', , ...flags] = args;
  const after = (flag: RegExp): string[] => flags.filter((_, index) => flag.test(flags[index - 1] ?? ''));
  // Helm's own message explains a chart that cannot be loaded.
  const chart = await loadChart(chartLocation(args, options)).catch(() => undefined);
  const chartFiles = [...(chart?.files ?? [])]
    .filter(([path]) => !DOCUMENTATION.test(path))
    .map(([path, bytes]) => ({ path, text: bytes.toString() }));
  const setFiles = after(/^--set-file$/).map((setting) => resolve(cwd, setting.replace(/^[^=]*=/, '')));
  const values = [
    ...chartFiles.filter(({ path }) => VALUES_FILE.test(path)),
    ...readInputFiles([...after(/^(?:--values|-f)$/).map((path) => resolve(cwd, path)), ...setFiles]),
    { path: release, text: [String(input), ...after(/^--set/)].join('\n') },
  ];
  return [
    ...chartFiles.filter(({ path }) => !VALUES_FILE.test(path)),
    ...values.map((file): InputFile => ({ ...file, holds: 'values' })),
  ];
}

const LOOPBACK_SPEAKS_HTTP = /https:\/\/(localhost|127(\.\d+){3}|\[::1\])[:/].*HTTP response to HTTPS client/;

/** A render's context, with the environment and working directory that Helm runs in. */
export interface HelmContext extends RenderContext {
  helmEnv: NodeJS.ProcessEnv;
  cwd?: string;
  /** Collects warnings from Helm's log, for the plan to show. */
  warnings?: Set<string>;
}

/** Helm 3 logs `skipping unknown hook: "x"`, and Helm 4 `msg="skipping unknown hooks" hookTypes=x`. */
const SKIPPED_HOOK = /skipping unknown hook(?:: |s" hookTypes=)"?(.*?)"?\r?$/gm;

/** Helm leaves a hook with an unknown event out of its output, and says so only on standard error. */
export function skippedHookWarnings(stderr: string): string[] {
  return [...stderr.matchAll(SKIPPED_HOOK)].map(
    ([, events]) => `Helm skips an object with helm.sh/hook: "${events}", because an event is unknown or empty.`,
  );
}

/** Returns Helm's standard output. Like Docker, it falls back to plain HTTP for a registry on loopback, and only there. */
export async function runHelm(args: string[], context: HelmContext, more: Partial<ToolOptions> = {}): Promise<string> {
  const { helmEnv, cwd, signal, log } = context;
  const options = { cwd, signal, ...more, env: { ...helmEnv, ...more.env } };
  const noteSkippedHooks = (stderr: string): void => {
    for (const warning of skippedHookWarnings(stderr)) context.warnings?.add(warning);
  };
  try {
    if (args[0] === 'template') {
      return await runRenderer('helm', args, options, context, () => templateInputs(args, options), noteSkippedHooks);
    }
    const { stdout, stderr } = await runTool('helm', args, options).catch((error: unknown) => {
      throw error instanceof ToolFailure ? rendererFailure(error) : error;
    });
    if (stderr) log.debug(stderr.trimEnd());
    return stdout;
  } catch (error) {
    const retry = error instanceof ToolFailure && LOOPBACK_SPEAKS_HTTP.test(error.stderr);
    if (!retry || args.includes('--plain-http')) throw error;
    return runHelm([...args, '--plain-http'], context, more);
  }
}
