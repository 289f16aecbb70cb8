import { join } from 'node:path';
import { runTool, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import type { RenderContext } from '../render-context.ts';
import type { InputFile } from './input-words.ts';
import { rendererFailure, withoutQuotedInput } from './quoted-input.ts';

/** Not passed on: encryption keys, and settings that would select another cluster, namespace or environment. */
const WITHHELD =
  /^((NELM|WERF)_\w*SECRET_KEY|HELM_(KUBE\w+|NAMESPACE|DRIVER|DEBUG)|HELMFILE_(ENVIRONMENT|KUBE_CONTEXT|NAMESPACE|DEBUG))$/;

/** The environment for kustomize, Helm and helmfile. They see the checked context, or no cluster at all. */
export function rendererEnv({ env, cluster, scratch }: RenderContext): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !WITHHELD.test(name))),
    KUBECONFIG: cluster?.kubeconfigPath ?? join(scratch, 'no-kubeconfig'),
    KUBECACHEDIR: join(scratch, 'kube-cache'),
    TMPDIR: scratch,
  };
}

/**
 * Runs kustomize, `helm template` or helmfile, and returns its standard output. Input values are hidden in its errors
 * and warnings. `findInputs` returns what the tool read, and is called only when there is a message to show.
 */
export async function runRenderer(
  tool: string,
  args: string[],
  options: ToolOptions,
  { log, secrets, refusals }: RenderContext,
  findInputs: () => InputFile[] | Promise<InputFile[]>,
  readStderr?: (stderr: string) => void,
): Promise<string> {
  const inputs = async (): Promise<InputFile[]> => [
    ...(await findInputs()),
    { path: '', text: [...(secrets.values?.() ?? [])].join('\n'), holds: 'secret' },
    ...[...(refusals ?? [])].map((text): InputFile => ({ path: '', text, holds: 'message' })),
  ];
  try {
    const { stdout, stderr } = await runTool(tool, args, options);
    if (stderr && log.debugEnabled) log.debug(withoutQuotedInput(stderr, await inputs()).trimEnd());
    readStderr?.(stderr);
    return stdout;
  } catch (error) {
    throw error instanceof ToolFailure ? rendererFailure(error, await inputs()) : error;
  }
}
