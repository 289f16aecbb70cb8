// How the manifest types differ outside their renderers. Code reads a row of this table instead of comparing `type`.

import type { CheckDocument } from '../contract/documents.ts';
import type { ManifestType } from '../contract/manifest-type.ts';
import type { ReleaseName } from '../objects/rendered.ts';
import { inspectGenesisSecretFile } from './genesis-secret-file.ts';
import type { HelmfileOptions, KustomizeOptions, Provider, Source } from './manifest.ts';
import { Findings } from './reader/findings.ts';

type Tools = CheckDocument['tools'];

interface ManifestTypeInfo<S extends Source> {
  /** Whether the render depends on the cluster, as a chart's capabilities and `lookup` do. */
  readsCluster: boolean;
  fieldManager: 'helm' | 'tazuna';
  /** Whether stale objects are deleted even without `--prune`, as in `helm upgrade`. */
  alwaysPrunes: boolean;
  /**
   * How much of the render may come from secret providers. A rollback leaves those values as they are in the cluster.
   * A chart's encrypted values do not count, because they are part of its source.
   */
  providerValues: 'none' | 'some' | 'all';
  /** The Helm release that the manifest is deployed as. */
  release(source: S): ReleaseName | undefined;
  /** The manifest's `defaultNamespace` option, which Go Tazuna's state keys depend on. */
  defaultNamespace(source: S): string | undefined;
  /** The programs that the render runs. */
  tools(source: S, providers: Provider[]): Tools | Promise<Tools>;
}

const PROVIDER_TOOLS: Record<Provider['type'], Tools> = {
  onepassword: ['op'],
  envfile: [],
  sops: ['sops'],
  tfstate: [],
};

function kustomizeTools({ enableHelm }: KustomizeOptions): Tools {
  return enableHelm ? ['kustomize', 'helm'] : ['kustomize'];
}

function helmfileTools({ vars }: HelmfileOptions): Tools {
  return Object.values(vars).some(({ from }) => from === 'op') ? ['helmfile', 'helm', 'op'] : ['helmfile', 'helm'];
}

const TYPES: { [T in ManifestType]: ManifestTypeInfo<Extract<Source, { type: T }>> } = {
  kustomize: {
    readsCluster: false,
    fieldManager: 'tazuna',
    alwaysPrunes: false,
    providerValues: 'none',
    release: () => undefined,
    defaultNamespace: ({ options }) => options.defaultNamespace,
    tools: ({ options }) => kustomizeTools(options),
  },
  yaml: {
    readsCluster: false,
    fieldManager: 'tazuna',
    alwaysPrunes: false,
    providerValues: 'none',
    release: () => undefined,
    defaultNamespace: ({ options }) => options.defaultNamespace,
    tools: () => [],
  },
  helmfile: {
    readsCluster: true,
    fieldManager: 'tazuna',
    alwaysPrunes: false,
    providerValues: 'some',
    release: () => undefined,
    defaultNamespace: ({ options }) => options.defaultNamespace,
    tools: ({ options }) => helmfileTools(options),
  },
  helm: {
    readsCluster: true,
    fieldManager: 'helm',
    alwaysPrunes: true,
    providerValues: 'none',
    release: ({ options }) => ({ name: options.releaseName, namespace: options.namespace }),
    defaultNamespace: () => undefined,
    tools: () => ['helm'],
  },
  oras: {
    readsCluster: true,
    fieldManager: 'tazuna',
    alwaysPrunes: false,
    providerValues: 'some',
    release: () => undefined,
    defaultNamespace: ({ options }) => options.delegate.options.defaultNamespace,
    tools: ({ options: { delegate } }) =>
      delegate.type === 'helmfile'
        ? ['oras', ...helmfileTools(delegate.options)]
        : ['oras', ...kustomizeTools(delegate.options)],
  },
  genesissecret: {
    readsCluster: false,
    fieldManager: 'tazuna',
    alwaysPrunes: false,
    providerValues: 'all',
    release: () => undefined,
    defaultNamespace: () => undefined,
    tools: async ({ path }, providers) => {
      const file = await inspectGenesisSecretFile(path, [], new Findings());
      return PROVIDER_TOOLS[providers.find(({ name }) => name === file?.provider)?.type ?? 'onepassword'];
    },
  },
};

/** The row for a source, a manifest's settings or a stored record. Pass its methods only a source of that same type. */
export function typeInfoOf({ type }: { type: ManifestType }): ManifestTypeInfo<Source> {
  return TYPES[type];
}
