import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { KustomizeNeed } from '../../config/check.ts';
import type { KustomizeOptions, Source } from '../../config/manifest.ts';
import { HELMFILES, KUSTOMIZATION_FILES } from '../../config/resolve/paths.ts';
import { helmfileInputs } from '../tool/input-files.ts';

const PATCH_FIELD = /^[^#\n]*\b(strategicMergePatches|jsonPatches|transformers)["']?:/m;
const CHART_FIELD = /\b(?:chart|directory)["']?: *["']?([^\r\n"'#,}]+)/g;

function needOfHelmfile(path: string): KustomizeNeed {
  const root = [...HELMFILES, 'helmfile.d'].map((name) => join(path, name)).find(existsSync) ?? path;
  const files = helmfileInputs(root, [], {});
  const charts = files.flatMap((file) =>
    [...file.text.matchAll(CHART_FIELD)].map(([, chart = '']) => resolve(dirname(file.path), chart.trim())),
  );
  // helmfile passes a kustomization's values to `kustomize edit`, which kubectl lacks.
  if (charts.some((chart) => KUSTOMIZATION_FILES.some((name) => existsSync(join(chart, name))))) return 'standalone';
  return files.some(({ text }) => PATCH_FIELD.test(text)) ? 'any' : undefined;
}

/** kubectl runs no exec function, and older versions cannot run Helm 4. */
function needOfOptions({ enableHelm, enablePlugins }: KustomizeOptions): KustomizeNeed {
  return enableHelm || enablePlugins ? 'standalone' : 'any';
}

/** A helmfile's text is searched, because helmfile may not be installed yet. */
export function kustomizeNeedOf(source: Source): KustomizeNeed {
  if (source.type === 'helmfile') return needOfHelmfile(source.path);
  const built = source.type === 'oras' ? source.options.delegate : source;
  return built.type === 'kustomize' ? needOfOptions(built.options) : undefined;
}
