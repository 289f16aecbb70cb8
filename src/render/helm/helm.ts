import { type JsonMap, stringifyJson } from '../../base/json.ts';
import { requireTool } from '../../base/system/process.ts';
import { toYaml } from '../../base/yaml/print.ts';
import type { HelmOptions } from '../../config/manifest.ts';
import type { Rendered, RenderedObject } from '../../objects/rendered.ts';
import type { RenderContext } from '../render-context.ts';
import { rendererEnv } from '../tool/run-renderer.ts';
import { readChartYaml } from './chart.ts';
import { decryptChartSecrets } from './chart-secrets.ts';
import { traitsOf } from './chart-traits.ts';
import { loadWithDependencies } from './dependencies.ts';
import { parseHelmOutput } from './helm-output.ts';
import { helmTemplate, type TemplateCall } from './helm-template.ts';
import { untilNextSecond } from './next-second.ts';
import { pullChart } from './repositories.ts';
import { mergeValues, readValuesFile } from './values.ts';

/**
 * Renders one chart as Nelm would. All values, decrypted ones included, reach Helm on its standard input.
 * `decrypted` has the plaintext of the `valuesFiles` that SOPS encrypted, by path.
 */
export async function renderHelm(
  options: HelmOptions,
  renderContext: RenderContext,
  decrypted: ReadonlyMap<string, string> = new Map(),
): Promise<Rendered> {
  const context = { ...renderContext, helmEnv: rendererEnv(renderContext), warnings: new Set<string>() };
  requireTool('helm', context.helmEnv);
  const { chart: source, releaseName, namespace } = options;
  const release = { name: releaseName, namespace };
  const isLocal = 'path' in source;
  const chart = await loadWithDependencies(isLocal ? source.path : await pullChart(source, context), context);

  const { valuesFiles } = options;
  const fromFiles = await Promise.all(valuesFiles.map((path) => readValuesFile(path, decrypted.get(path))));
  // Helm's release record gets these values, so they leave out the decrypted files.
  const plainFiles = fromFiles.filter((_, index) => !decrypted.has(valuesFiles[index] ?? ''));
  const values = mergeValues([...plainFiles, options.values as JsonMap]);
  // A remote chart may have an unrelated secret/ folder, which must not make the render ask for a key.
  const isForeign = !isLocal && !chart.files.has('secret-values.yaml') && !traitsOf(chart.files, []).usesSecretFiles;
  const secrets = await decryptChartSecrets(isForeign ? new Map() : chart.files, options.secretValuesFiles, context);
  const withDecrypted = decrypted.size > 0 ? mergeValues([...fromFiles, options.values as JsonMap]) : values;
  const allValues = mergeValues([withDecrypted, secrets.values]);
  const traits = traitsOf(chart.files, [stringifyJson(allValues)]);

  const input = toYaml(allValues);
  const callFor = (chartPath: string): TemplateCall => ({
    args: [releaseName, chartPath, `--namespace=${namespace}`, '--include-crds', '--values=-'],
    input,
  });
  let render = (): Promise<string> => helmTemplate(callFor(chart.path), traits, context);
  if (traits.usesNelm || (traits.seesRevision && (context.revision ?? 1) > 1)) {
    const { prepareRewrittenChart } = await import('./nelm-chart.ts');
    render = await prepareRewrittenChart({ chart, traits, releaseName, secretFiles: secrets.files, callFor }, context);
  }

  const output = await render();
  const renderedAt = Date.now();
  const again = async (): Promise<RenderedObject[]> => {
    if (traits.readsClock) await untilNextSecond(renderedAt);
    return parseHelmOutput(await render(), release, true).objects;
  };
  const { objects, warnings } = parseHelmOutput(output, release, true);
  return {
    objects,
    warnings: [...context.warnings, ...warnings],
    createNamespaces: [namespace],
    ...(options.declaredNamespace && { declaredNamespaces: [options.declaredNamespace] }),
    chart: { ...release, metadata: chart.metadata, values, defaults: readChartYaml(chart.files, 'values.yaml') },
    seesApiVersions: traits.seesApiVersions,
    seesUpgrade: traits.seesUpgrade,
    seesRevision: traits.seesRevision,
    ...(isLocal ? {} : { origin: `chart ${chart.metadata.name} ${chart.metadata.version}` }),
    ...(traits.varies ? { again } : {}),
  };
}
