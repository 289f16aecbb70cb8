import { reserveName, slugOf } from '../resolve/names.ts';
import type { FoundSource, FoundValues } from './find-sources.ts';

const ENVIRONMENT_FOLDER = /^(overlays|envs?|environments|clusters)$/;
const USUAL_ENVIRONMENT =
  /^(local|dev|develop|development|test|qa|uat|sandbox|stg|stage|staging|preprod|prd|prod|production)$/;
/** Folder names too generic for a manifest, whose name also becomes that of the release and its objects. */
const CHART_FOLDER = /^(charts?|helm|helm-charts?|deploy|k8s|kubernetes)$/;
const PLAIN_NAME = /^[a-z0-9]([a-z0-9-]{0,40}[a-z0-9])?$/;
/** Short enough for a Helm release, with a suffix. */
const MAX_NAME_LENGTH = 48;

/** `null` stands for the environment's name. */
type Segments = (string | null)[];

export interface StarterManifest {
  name: string;
  type: FoundSource['type'];
  segments: Segments;
  /** The environments that have this source. Empty when its path does not depend on the environment. */
  environments: string[];
  /** A chart's values files. The `word` of each names its environment. */
  values: FoundValues[];
}

export interface Layout {
  environments: string[];
  manifests: StarterManifest[];
  /** Values files that no environment reads. */
  unusedValues: string[];
}

function shortName(text: string): string {
  return slugOf(slugOf(text).slice(0, MAX_NAME_LENGTH));
}

/** The position in the path of what looks like an environment's name, or -1. */
function environmentAt(segments: string[]): number {
  return segments.findIndex(
    (segment, at) =>
      USUAL_ENVIRONMENT.test(segment) || (ENVIRONMENT_FOLDER.test(segments[at - 1] ?? '') && PLAIN_NAME.test(segment)),
  );
}

/** Such as `staging` or `prod-eu`, but not the `ha` of `values-ha.yaml`. */
function namesEnvironment({ word }: FoundValues): boolean {
  return PLAIN_NAME.test(word) && USUAL_ENVIRONMENT.test(word.split('-')[0] ?? '');
}

/** Sources whose paths differ only in an environment's name become one manifest. */
export function layOut(sources: FoundSource[], projectWord: string): Layout {
  const projectName = shortName(projectWord) || 'app';
  const located = sources.map(({ type, path, values = [] }) => {
    const segments = path.split('/');
    const at = type === 'helm' ? -1 : environmentAt(segments);
    return { type, segments, at, environment: segments[at], values };
  });
  const valuesFiles = located.flatMap(({ values }) => values);
  const byValues = valuesFiles.filter(namesEnvironment).map(({ word }) => word);
  const all = [...new Set([...located.flatMap(({ environment }) => environment ?? []), ...byValues])].sort();
  const environments = all.length > 1 ? all : [];
  const isUsed = ({ word }: FoundValues): boolean => environments.includes(word);
  const manifests = new Map<string, StarterManifest>();
  const taken = new Set<string>();
  for (const { type, segments: written, at, environment, values } of located) {
    const segments = written.map((segment, index) => (index === at && environments.length > 0 ? null : segment));
    const key = JSON.stringify([type, segments]);
    const generic = type === 'helm' ? [ENVIRONMENT_FOLDER, CHART_FOLDER] : [ENVIRONMENT_FOLDER];
    const distinctive = written.findLast(
      (segment, index) => index !== at && !generic.some((word) => word.test(segment)),
    );
    const name = (): string => reserveName(shortName(distinctive ?? '') || projectName, taken);
    const manifest = manifests.get(key) ?? {
      name: name(),
      type,
      segments,
      environments: [],
      values: values.filter(isUsed),
    };
    if (environment && environments.length > 0) manifest.environments.push(environment);
    manifests.set(key, manifest);
  }
  const unusedValues = valuesFiles
    .filter((file) => !isUsed(file))
    .map(({ before, word, after }) => before + word + after);
  return { environments, manifests: [...manifests.values()], unusedValues };
}
