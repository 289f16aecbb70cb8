import { realpathSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { TazunaError } from '../base/errors.ts';
import { findTool, OUTPUT_LIMIT, requireTool } from '../base/system/process.ts';
import { kustomizationFiles } from '../config/inputs/kustomization-files.ts';
import type { KustomizeOptions } from '../config/manifest.ts';
import type { Rendered, RenderedObject } from '../objects/rendered.ts';
import { blameEncryptedFiles } from './ciphertext.ts';
import { flagsOf, refuseExecFunctions, withRemedy } from './kustomize/flags.ts';
import { parseStream } from './output/stream.ts';
import { helmFlagsFor } from './preview/kustomize-helm.ts';
import type { RenderContext } from './render-context.ts';
import { foldersRead, kustomizeInputs } from './tool/input-files.ts';
import { contentOf, withOriginalPaths, writeMirror } from './tool/mirror.ts';
import { rendererEnv, runRenderer } from './tool/run-renderer.ts';

/**
 * kustomize unpacks each chart that it pulls beside the kustomization, and reuses it in later builds. Building in a
 * mirror keeps the checkout clean, and keeps concurrent builds from seeing each other's half-written charts.
 */
async function mirrorForCharts(folder: string, scratch: string): Promise<string> {
  const inputs = kustomizeInputs(folder);
  const root = await mkdtemp(join(scratch, 'kustomize-'));
  await writeMirror(root, contentOf([...foldersRead(inputs), ...inputs.map(({ path }) => path)], scratch));
  return root;
}

/** kustomize prints only when it has built everything, which takes minutes at the limit. */
function refuseOversized(folder: string): void {
  if (kustomizationFiles(folder).outputBytes <= OUTPUT_LIMIT) return;
  const limit = `${OUTPUT_LIMIT / 2 ** 20} MiB`;
  throw new TazunaError('render', `the kustomization's resources and generated data pass the limit of ${limit}`, {
    remedy: 'Look for a file that is larger than intended, or split the kustomization into several manifests.',
  });
}

/** Builds with `kustomize`, or with the copy inside `kubectl` where only that is installed. */
export async function renderKustomize(
  path: string,
  options: KustomizeOptions,
  context: RenderContext,
): Promise<Rendered> {
  const { defaultNamespace, enableHelm, enablePlugins } = options;
  refuseOversized(path);
  const env = rendererEnv(context);
  const useKubectl = !findTool('kustomize', env) && findTool('kubectl', env);
  const [tool, command] = useKubectl ? ['kubectl', 'kustomize'] : ['kustomize', 'build'];
  if (useKubectl && enablePlugins) refuseExecFunctions(kustomizeInputs(path));
  if (enableHelm) requireTool('helm', env);
  const source = enableHelm ? realpathSync(path) : path;
  const root = enableHelm ? await mirrorForCharts(source, realpathSync(context.scratch)) : '';
  const folder = join(root, source);
  const helmFlags = enableHelm && context.namespace ? await helmFlagsFor(context.namespace, context.scratch) : [];

  const build = async (): Promise<Rendered> => {
    const args = [command, folder, ...flagsOf(options, tool), ...helmFlags];
    const stdout = await runRenderer(tool, args, { env, signal: context.signal }, context, () =>
      kustomizeInputs(folder),
    ).catch((error: unknown) => {
      throw blameEncryptedFiles(withRemedy(withOriginalPaths(error, root)), kustomizeInputs(path));
    });
    const { objects, warnings } = parseStream(stdout, "kustomize's output");
    return {
      objects: objects.map((object) => (defaultNamespace ? { object, defaultNamespace } : { object })),
      createNamespaces: [],
      warnings,
    };
  };
  const rendered = await build();
  // A chart may generate a different value in each build.
  const again = async (): Promise<RenderedObject[]> => (await build()).objects;
  return enableHelm ? { ...rendered, again } : rendered;
}
