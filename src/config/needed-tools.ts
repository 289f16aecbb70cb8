import type { CheckDocument } from '../contract/documents.ts';
import { inspectGenesisSecretFile } from './genesis-secret-file.ts';
import type { HelmfileOptions, Manifest, Provider, Source } from './manifest.ts';
import { Findings } from './reader/findings.ts';

type Tools = CheckDocument['tools'];

function helmfileTools({ vars }: HelmfileOptions): Tools {
  return Object.values(vars).some(({ from }) => from === 'op') ? ['helmfile', 'helm', 'op'] : ['helmfile', 'helm'];
}

async function toolsOf(source: Source, providers: Provider[]): Promise<Tools> {
  switch (source.type) {
    case 'helmfile':
      return helmfileTools(source.options);
    case 'oras': {
      const { delegate } = source.options;
      return delegate.type === 'helmfile' ? ['oras', ...helmfileTools(delegate.options)] : ['oras', 'kustomize'];
    }
    case 'genesissecret': {
      const file = await inspectGenesisSecretFile(source.path, [], new Findings());
      return providers.find(({ name }) => name === file?.provider)?.type === 'envfile' ? [] : ['op'];
    }
    default:
      return [source.type];
  }
}

/** The programs that rendering these manifests runs, sorted. */
export async function neededTools(manifests: Manifest[], providers: Provider[]): Promise<Tools> {
  const tools = await Promise.all(manifests.map(({ source }) => toolsOf(source, providers)));
  return [...new Set(tools.flat())].sort();
}
