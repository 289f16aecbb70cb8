export const MANIFEST_TYPES = ['kustomize', 'helmfile', 'helm', 'oras', 'genesissecret', 'yaml'] as const;

export type ManifestType = (typeof MANIFEST_TYPES)[number];

/** A program that rendering runs. */
export type Tool = 'kustomize' | 'helm' | 'helmfile' | 'oras' | 'sops' | 'op';
