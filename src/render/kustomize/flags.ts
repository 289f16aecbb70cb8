import { TazunaError } from '../../base/errors.ts';
import { ToolFailure } from '../../base/system/process.ts';
import type { KustomizeOptions } from '../../config/manifest.ts';

export function flagsOf({ enableHelm, enablePlugins, loadRestrictor }: KustomizeOptions, tool: string): string[] {
  return [
    ...(enableHelm ? ['--enable-helm'] : []),
    ...(loadRestrictor === 'none' ? ['--load-restrictor', 'LoadRestrictionsNone'] : []),
    ...(enablePlugins ? ['--enable-alpha-plugins'] : []),
    // kubectl has no such flag.
    ...(enablePlugins && tool === 'kustomize' ? ['--enable-exec'] : []),
  ];
}

const INSTALL = 'Install kustomize 5.8.1 or later. In the action, set the input kustomize-version.';

/** What kustomize prints when it lacks a flag, and the remedy. */
const REMEDIES: [RegExp, string][] = [
  [/must specify --enable-helm/, 'To render helmCharts, set "kustomize.enableHelm: true".'],
  [
    /security; file .* is not in or below/,
    'Move the file into the folder of the kustomization, or set "kustomize.loadRestrictor: none".',
  ],
  [/external plugins disabled/, 'If you trust the plugin, set "kustomize.enablePlugins: true".'],
  [/unknown shorthand flag: 'c'/, `This version of kustomize cannot run Helm 4. ${INSTALL}`],
];

/** Adds a remedy to a failure that an option or a newer kustomize would mend. */
export function withRemedy(error: unknown): unknown {
  if (!(error instanceof ToolFailure)) return error;
  const [, remedy] = REMEDIES.find(([pattern]) => pattern.test(error.stderr)) ?? [];
  return remedy ? new TazunaError(error.code, error.message, { remedy, cause: error }) : error;
}

/** kubectl passes over an exec function without a word, and so would print objects that were not transformed. */
export function refuseExecFunctions(inputs: { path: string; text: string }[]): void {
  const file = inputs.find(({ text }) => /config\.(kubernetes|k8s)\.io\/function\b[\s\S]*\bexec\\?"?:/.test(text));
  if (!file) return;
  throw new TazunaError('missing-tool', `kubectl cannot run the exec function in ${file.path}`, { remedy: INSTALL });
}
