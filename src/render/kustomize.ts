import { findTool } from '../base/system/process.ts';
import type { KustomizeOptions } from '../config/manifest.ts';
import type { Rendered } from '../objects/rendered.ts';
import { blameEncryptedFiles } from './ciphertext.ts';
import { parseStream } from './output/stream.ts';
import type { RenderContext } from './render-context.ts';
import { kustomizeInputs } from './tool/input-files.ts';
import { rendererEnv, runRenderer } from './tool/run-renderer.ts';

/** Builds with `kustomize`, or with the copy inside `kubectl` where only that is installed. */
export async function renderKustomize(
  path: string,
  options: KustomizeOptions,
  context: RenderContext,
): Promise<Rendered> {
  const env = rendererEnv(context);
  const useKubectl = !findTool('kustomize', env) && findTool('kubectl', env);
  const [tool, command] = useKubectl ? ['kubectl', 'kustomize'] : ['kustomize', 'build'];
  const stdout = await runRenderer(tool, [command, path], { env, signal: context.signal }, context, () =>
    kustomizeInputs(path),
  ).catch((error: unknown) => {
    throw blameEncryptedFiles(error, kustomizeInputs(path));
  });
  const { objects, warnings } = parseStream(stdout, "kustomize's output");
  const { defaultNamespace } = options;
  return {
    objects: objects.map((object) => (defaultNamespace ? { object, defaultNamespace } : { object })),
    createNamespaces: [],
    warnings,
  };
}
