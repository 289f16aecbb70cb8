import { jsonEqual } from '../../base/json.ts';
import { isCrd, type KubeObject } from '../../objects/object.ts';
import type { ReleaseName, RenderedObject } from '../../objects/rendered.ts';
import { parseStream } from '../output/stream.ts';

const SOURCE_HEADER = /^---\r?\n# Source: ([^/\n]+)\/(?:charts\/[^/\n]+\/)*(crds|templates)\/.*$/gm;
const TEST_EVENTS = new Set(['test', 'test-success', 'test-failure']);

export interface ReleaseOutput {
  objects: RenderedObject[];
  warnings: string[];
}

/**
 * Returns where the `crds/` files end in Helm's output. They come first, each with one `# Source:` header. Headers that
 * name another chart are ignored, because they were left in a CRD file by the chart that generated it.
 */
function crdsLength(output: string): number {
  const headers = [...output.matchAll(SOURCE_HEADER)];
  const own = headers.filter(([, chart]) => chart === headers[0]?.[1]);
  if (own[0]?.[2] !== 'crds') return 0;
  return own[own.findLastIndex(([, , folder]) => folder === 'crds') + 1]?.index ?? output.length;
}

function hookEvents(object: KubeObject): string[] {
  const events = object.metadata.annotations?.['helm.sh/hook']?.split(',') ?? [];
  return events.map((event) => event.trim().toLowerCase());
}

/** A chart that is used twice, under two aliases or as two releases, brings its `crds/` twice. */
export function withoutRepeatedCrds(objects: RenderedObject[]): RenderedObject[] {
  const seen = new Map<string, KubeObject>();
  return objects.filter(({ object, fromCrdsFolder }) => {
    if (!fromCrdsFolder || !isCrd(object)) return true;
    const isRepeated = jsonEqual(seen.get(object.metadata.name), object);
    seen.set(object.metadata.name, object);
    return !isRepeated;
  });
}

/** The objects that `helm template` printed for one release, without the chart's tests. */
export function parseHelmOutput(output: string, release: ReleaseName, keepHooks: boolean): ReleaseOutput {
  const length = crdsLength(output);
  const crds = parseStream(output.slice(0, length), `the CRDs of release ${release.name}`);
  const rest = parseStream(output.slice(length), `the output of release ${release.name}`);
  const isWanted = (object: KubeObject): boolean => {
    const events = hookEvents(object);
    return events.length === 0 || (keepHooks && events.some((event) => !TEST_EVENTS.has(event)));
  };
  const common = { release, defaultNamespace: release.namespace };
  return {
    objects: [
      ...withoutRepeatedCrds(crds.objects.map((object) => ({ ...common, object, fromCrdsFolder: true }))),
      ...rest.objects.filter(isWanted).map((object) => ({ ...common, object })),
    ],
    warnings: [...crds.warnings, ...rest.warnings],
  };
}
