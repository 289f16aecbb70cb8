import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { TazunaError } from '../../base/errors.ts';
import type { JsonMap } from '../../base/json.ts';
import { type HelmfileRelease, releaseKey } from '../../objects/helmfile-release.ts';
import type { ReleaseName } from '../../objects/rendered.ts';
import { blameEncryptedFiles, encryptedAmong } from '../ciphertext.ts';
import type { Chart } from '../helm/chart.ts';
import { type ChartTraits, traitsOf } from '../helm/chart-traits.ts';
import { loadWithDependencies } from '../helm/dependencies.ts';
import { helmTemplate, type TemplateCall } from '../helm/helm-template.ts';
import { prepareRewrittenChart } from '../helm/nelm-chart.ts';
import { pullChart, pullOnce, repositoriesOf } from '../helm/repositories.ts';
import { type HelmContext, runHelm } from '../helm/run-helm.ts';
import type { HelmCall } from './helm-relay.ts';

const DOWNLOAD_SWITCHES = ['--devel', '--insecure-skip-tls-verify', '--plain-http'];

export interface TemplatedRelease extends ReleaseName {
  output: string;
  /** Chart.yaml. */
  metadata: JsonMap;
  /** Whether the chart or a subchart has a `crds/` folder. */
  hasCrds: boolean;
  /** Name and version of a chart that was downloaded. */
  fetched?: string;
  /** The context that the helmfile asked for. */
  kubeContext?: string;
  /** Describes each values file that SOPS encrypted. helmfile hands over copies, so their names are unknown. */
  encryptedFiles: string[];
  seesApiVersions: boolean;
  reads: NonNullable<HelmfileRelease['reads']>;
}

export interface ReleaseSettings {
  kubeVersion?: string;
  /** YAML, merged last into every release. */
  extraValues?: string;
}

function valuesOf(args: string[], ...flags: string[]): string[] {
  return args.filter((_, index) => flags.includes(args[index - 1] ?? ''));
}

function without(args: string[], ...flags: string[]): string[] {
  return args.filter((arg, index) => !flags.includes(arg) && !flags.includes(args[index - 1] ?? ''));
}

function withOneScheme(arg: string): string {
  return arg.replace(/^(oci:\/\/)+/, 'oci://');
}

/** `helm template` always renders revision 1, so a chart that reads a later one is rewritten first. */
async function templateAtRevision(
  release: { chart: Chart; traits: ChartTraits; releaseName: string; callFor(chartPath: string): TemplateCall },
  context: HelmContext,
): Promise<string> {
  const { chart, traits, callFor } = release;
  if (!traits.seesRevision || (context.revision ?? 1) === 1) return helmTemplate(callFor(chart.path), traits, context);
  // helmfile knows none of Nelm's functions.
  const plain = { ...traits, usesNelm: false, logsDebug: false };
  return (await prepareRewrittenChart({ ...release, traits: plain, secretFiles: new Map() }, context))();
}

/** Carries out the Helm calls of one run of helmfile, and keeps what each release rendered. */
export class ReleaseRenderer {
  readonly releases: TemplatedRelease[] = [];
  /**
   * Repositories with an `oci://` URL but no `oci: true`. Go Tazuna treats them as registries, and helmfile does not.
   */
  readonly #registries = new Map<string, string>();
  readonly #settings: ReleaseSettings;
  /** By release: the render of a chart before helmfile patched it. Only that shows what the chart reads. */
  readonly #unpatched = new Map<string, TemplatedRelease>();

  constructor(settings: ReleaseSettings) {
    this.#settings = settings;
  }

  /** Returns the standard output to hand to helmfile. */
  async handle({ args, cwd }: HelmCall, outer: HelmContext): Promise<string> {
    const context = { ...outer, cwd };
    const [command, ...rest] = args;
    if (command === 'template') return this.#template(rest, context);
    if (command === 'pull') return runHelm(args.map(withOneScheme), context);
    // The only other relayed call is `repo add ALIAS oci://...`.
    const [, alias = '', url = ''] = rest;
    this.#registries.set(alias, url);
    return '';
  }

  async #template(args: string[], context: HelmContext): Promise<string> {
    // To patch a chart, helmfile renders it into a folder, with the flags before the name, and then renders that
    // folder. Only the second render is the release.
    const nameAt = args.findIndex((arg) => !arg.startsWith('-'));
    const isPatchInput = args.some((arg) => arg.startsWith('--output-dir'));
    const [name = '', reference = ''] = args.slice(nameAt);
    const flags = args.toSpliced(nameAt, 2);
    try {
      const release = await this.#render(name, reference, flags, context);
      const key = releaseKey(release);
      if (isPatchInput) {
        this.#unpatched.set(key, release);
        return release.output;
      }
      const { reads, metadata } = this.#unpatched.get(key) ?? release;
      this.releases.push({ ...release, reads, metadata });
      return '';
    } catch (cause) {
      if (!(cause instanceof TazunaError)) throw cause;
      throw new TazunaError(cause.code, `release ${name}: ${cause.message}`, { remedy: cause.remedy, cause });
    }
  }

  async #render(name: string, reference: string, flags: string[], context: HelmContext): Promise<TemplatedRelease> {
    const inCwd = (path: string): string => resolve(context.cwd ?? '', path);
    const isLocal = existsSync(inCwd(reference)) || /^[./]/.test(reference);
    const chart = await loadWithDependencies(
      isLocal ? inCwd(reference) : await this.#pull(reference, flags, context),
      context,
    );
    const { extraValues, kubeVersion } = this.#settings;
    const valuesFiles = valuesOf(flags, '--values', '-f').map(inCwd).filter(existsSync);
    const valuesTexts = await Promise.all(valuesFiles.map((path) => readFile(path, 'utf8')));
    const traits = traitsOf(chart.files, [...valuesTexts, ...flags, extraValues ?? '']);
    const namespace = context.namespace ?? valuesOf(flags, '--namespace').at(-1) ?? 'default';
    const { isUpgrade, revision = 1 } = context.releases?.[releaseKey({ name, namespace })] ?? context;
    const callFor = (chartPath: string): TemplateCall => ({
      args: [
        name,
        chartPath,
        ...without(flags, '--kube-context', '--kube-version', '--api-versions'),
        `--namespace=${namespace}`,
        ...(extraValues ? ['--values=-'] : []),
      ],
      input: extraValues,
      kubeVersion: kubeVersion ?? valuesOf(flags, '--kube-version').at(-1),
      apiVersions: valuesOf(flags, '--api-versions'),
    });
    const values = [
      { path: `the values.yaml of release ${name}'s chart`, text: String(chart.files.get('values.yaml') ?? '') },
      ...[...valuesTexts, extraValues ?? ''].map((text) => ({ path: `a values file of release ${name}`, text })),
    ];
    const rendering = templateAtRevision(
      { chart, traits, releaseName: name, callFor },
      { ...context, isUpgrade, revision },
    );
    const output = await rendering.catch((error: unknown) => {
      throw blameEncryptedFiles(error, values);
    });
    const isFetched = !isLocal || inCwd(reference).startsWith(`${context.helmEnv.HELMFILE_CACHE_HOME}/`);
    return {
      name,
      namespace,
      output,
      metadata: chart.metadata,
      hasCrds: [...chart.files.keys()].some((path) => /^(charts\/[^/]+\/)*crds\/.*\.(ya?ml|json)$/.test(path)),
      encryptedFiles: encryptedAmong(values),
      fetched: isFetched ? `${chart.metadata.name} ${chart.metadata.version}` : undefined,
      kubeContext: valuesOf(flags, '--kube-context').at(-1),
      seesApiVersions: traits.seesApiVersions,
      reads: { ...(traits.seesUpgrade && { isUpgrade }), ...(traits.seesRevision && { revision }) },
    };
  }

  async #pull(reference: string, flags: string[], context: HelmContext): Promise<string> {
    const [alias = '', ...path] = reference.split('/');
    const version = valuesOf(flags, '--version').at(-1);
    const registry = this.#registries.get(alias);
    if (registry) return pullChart({ name: path.join('/'), repo: registry, version }, context);
    const added = (await repositoriesOf(context.helmEnv)).find(({ name }) => name === alias);
    if (!added) return pullChart({ name: reference, version }, context);
    const download = [
      ...(version ? [`--version=${version}`] : []),
      ...flags.filter((flag) => DOWNLOAD_SWITCHES.includes(flag)),
      ...(flags.includes('--verify') ? ['--prov'] : []),
    ];
    return pullOnce([added.url, path, download], context, (destination) =>
      runHelm(['pull', reference, ...download, ...destination], context),
    );
  }
}
