import { TazunaError } from '../../base/errors.ts';
import { oncePerRun } from '../../base/once-per-run.ts';
import { MemoryExceeded, OUTPUT_LIMIT, ToolFailure, type ToolOptions } from '../../base/system/process.ts';
import type { ChartTraits } from './chart-traits.ts';
import { type HelmContext, runHelm } from './run-helm.ts';

const UNKNOWN_KIND = /no matches for kind "([^"]+)" in version "([^"]+)"/g;
const OWNER_UNREADABLE = /^Error: unable to continue with install: could not get information/im;
/** The Kubernetes version of a debug render without a cluster. */
const FALLBACK_KUBE_VERSION = 'v1.34.0';

export interface TemplateCall extends Pick<ToolOptions, 'input' | 'descriptors'> {
  /** What follows `helm template`. */
  args: string[];
  /** Overrides the cluster's version. */
  kubeVersion?: string;
  /** Shown to the chart besides those of the cluster and the run. */
  apiVersions?: string[];
}

const versions = oncePerRun<string>();

/**
 * Helm parses its whole output before it prints any, which takes half a minute at the limit. It holds at least two
 * copies by then, so a Helm of that size is stopped, and started again only if a measurement does not refuse the chart.
 */
async function runTemplate(args: string[], context: HelmContext, options: Partial<ToolOptions>): Promise<string> {
  try {
    return await runHelm(args, context, { ...options, maxMemoryBytes: 2 * OUTPUT_LIMIT });
  } catch (error) {
    if (!(error instanceof MemoryExceeded)) throw error;
  }
  const { passesOutputLimit } = await import('./output-size.ts');
  if (!(await passesOutputLimit(args, context, options))) return runHelm(args, context, options);
  throw new TazunaError('render', `the chart renders more than the limit of ${OUTPUT_LIMIT / 2 ** 20} MiB`, {
    remedy: 'Look for a loop or a file that is larger than intended, or split the chart.',
  });
}

/** Client mode is faster, but finds nothing by `lookup` and claims every API version that Helm was built with. */
function needsServer(traits: ChartTraits, { cluster }: HelmContext): boolean {
  if (!cluster) return false;
  return traits.looksUp || traits.probedPrereleaseApis.some((version) => !cluster.apiVersions.includes(version));
}

function commonArgs(call: TemplateCall, context: HelmContext): string[] {
  const kubeVersion = call.kubeVersion ?? context.cluster?.version;
  const apiVersions = [context.cluster?.apiVersions ?? [], context.plannedApiVersions, call.apiVersions ?? []].flat();
  return [
    'template',
    ...call.args,
    ...(context.isUpgrade ? ['--is-upgrade'] : []),
    ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ...[...new Set(apiVersions)].map((version) => `--api-versions=${version}`),
  ];
}

async function serverArgs(context: HelmContext): Promise<string[]> {
  const version = await versions(context, 'helm', () => runHelm(['version', '--short'], context));
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  // The plan checks ownership, so Helm must not. Helm 3 has --take-ownership only from 3.17; without it, skip
  // --validate.
  if (major === 3 && (minor < 17 || !context.cluster)) return ['--dry-run=server'];
  return [
    '--dry-run=server',
    '--take-ownership',
    '--disable-openapi-validation',
    ...(major === 3 ? ['--validate'] : []),
  ];
}

export async function templateOnView(
  call: TemplateCall,
  context: HelmContext,
  refusalsAsAbsent = false,
): Promise<string> {
  const [{ withClusterView }, flags] = await Promise.all([import('./cluster-view.ts'), serverArgs(context)]);
  const { input, descriptors, apiVersions = [] } = call;
  const settings = {
    kubeVersion: call.kubeVersion ?? context.cluster?.version ?? FALLBACK_KUBE_VERSION,
    extraApiVersions: [...context.plannedApiVersions, ...apiVersions],
    refusalsAsAbsent,
  };
  const onView = { ...context, refusals: new Set<string>() };
  return withClusterView(settings, onView, (path) =>
    runTemplate([...commonArgs(call, context), ...flags], onView, { input, descriptors, env: { KUBECONFIG: path } }),
  );
}

/**
 * Retries when Helm's checks after the render fail, since the plan makes the same checks: an unknown kind is added to
 * the view, and an object that cannot be read is reported as not found.
 */
async function templateOnServer(call: TemplateCall, context: HelmContext, refusalsAsAbsent = false): Promise<string> {
  try {
    return await templateOnView(call, context, refusalsAsAbsent);
  } catch (error) {
    if (!(error instanceof ToolFailure)) throw error;
    // This error comes after the templates ran, so hiding refusals cannot change the result of a `lookup`.
    if (!refusalsAsAbsent && OWNER_UNREADABLE.test(error.stderr)) return templateOnServer(call, context, true);
    const { apiVersions = [] } = call;
    const unknown = [...error.stderr.matchAll(UNKNOWN_KIND)].map(([, kind, version]) => `${version}/${kind}`);
    if (unknown.every((type) => apiVersions.includes(type))) throw error;
    return templateOnServer({ ...call, apiVersions: [...apiVersions, ...unknown] }, context, refusalsAsAbsent);
  }
}

/** Runs `helm template`, in server mode only if the chart needs it. */
export function helmTemplate(call: TemplateCall, traits: ChartTraits, context: HelmContext): Promise<string> {
  if (needsServer(traits, context)) return templateOnServer(call, context);
  return runTemplate(commonArgs(call, context), context, { input: call.input, descriptors: call.descriptors });
}
