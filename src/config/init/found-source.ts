/** A values file whose path is `before + word + after`. The word may be an environment's name. */
export interface FoundValues {
  before: string;
  word: string;
  after: string;
}

export interface FoundSource {
  type: 'kustomize' | 'helmfile' | 'helm' | 'yaml';
  /** Relative to where the search began, with `/`. A directory, except that plain YAML may be one file. */
  path: string;
  /** For a chart, the values files that may each be for one environment. */
  values?: FoundValues[];
  /** A chart's namespace, or that of objects that name none. */
  namespace?: string;
  /** Its objects have waves, hooks or other annotations that need the option of this name. */
  gitopsAnnotations?: boolean;
}

export function valuesPath({ before, word, after }: FoundValues): string {
  return before + word + after;
}
