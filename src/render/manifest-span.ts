import { relative } from 'node:path';
import type { SpanDescription } from '../base/tracing.ts';
import type { Source } from '../config/manifest.ts';
import type { ManifestType } from '../contract/manifest-type.ts';

/** As Go Tazuna names its managers. */
const MANAGERS: Record<ManifestType, string> = {
  kustomize: 'Kustomize',
  helmfile: 'Helmfile',
  helm: 'Helm',
  oras: 'ORAS',
  genesissecret: 'GenesisSecret',
  yaml: 'YAML',
};

function originOf(source: Source): SpanDescription['attributes'] {
  if (source.type === 'oras') {
    return { 'oras.reference': source.options.reference, 'oras.delegate': source.options.delegate.type };
  }
  const place = source.type === 'helm' ? source.options.chart : source;
  return 'path' in place ? { 'manifest.path': relative('.', place.path) || '.' } : {};
}

/** A manifest that is known only from state has no source. */
export function manifestSpan(
  verb: 'Build' | 'Apply' | 'Destroy',
  name: string,
  type: ManifestType,
  source: Source | undefined,
): SpanDescription {
  return {
    name: `${MANAGERS[type]}.${verb}`,
    tracer: 'tazuna/manager',
    attributes: { 'manifest.name': name, 'manifest.type': type, ...(source && originOf(source)) },
  };
}
