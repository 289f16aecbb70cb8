import { runTool, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import type { RenderContext } from '../render-context.ts';
import { rendererFailure } from '../tool/quoted-input.ts';
import { runRenderer } from '../tool/run-renderer.ts';
import { templateInputs } from './template-inputs.ts';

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
