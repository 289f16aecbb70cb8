import type { KustomizeOptions } from '../model/manifest.ts';
import type { Rendered } from '../model/rendered.ts';
import { findTool, runTool } from '../model/system/process.ts';
import type { RenderContext } from './render-context.ts';
import { rendererEnv } from './renderer-env.ts';
import { parseStream } from './stream.ts';

/** Builds with `kustomize`, or with the copy inside `kubectl` where only that is installed. */
export async function renderKustomize(
  path: string,
  options: KustomizeOptions,
  context: RenderContext,
): Promise<Rendered> {
  const env = rendererEnv(context);
  const useKubectl = !findTool('kustomize', env) && findTool('kubectl', env);
  const [tool, command] = useKubectl ? ['kubectl', 'kustomize'] : ['kustomize', 'build'];
  const { stdout, stderr } = await runTool(tool, [command, path], { env, signal: context.signal });
  if (stderr) context.log.debug(stderr.trimEnd());
  const { objects, warnings } = parseStream(stdout, "kustomize's output");
  const { defaultNamespace } = options;
  return {
    objects: objects.map((object) => (defaultNamespace ? { object, defaultNamespace } : { object })),
    createNamespaces: [],
    warnings,
  };
}
