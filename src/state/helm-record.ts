import { gunzipSync } from 'node:zlib';
import { attempt } from 'es-toolkit';
import { isMap, type Json, type JsonMap, mapAt, mapsAt, parseJsonMap, stringAt, stringifyJson } from '../base/json.ts';
import { parseYamlDocuments } from '../base/yaml/parse.ts';
import { toYaml } from '../base/yaml/print.ts';
import { parseHookWeight } from '../objects/annotations/helm.ts';
import { withTextScalars } from '../objects/chart-metadata.ts';
import { describeObject, type KubeObject, refOf } from '../objects/object.ts';
import type { ChartRelease, ReleaseName } from '../objects/rendered.ts';
import { bytesAt, compress, damaged } from './format.ts';

export interface HelmRevision {
  chart: ChartRelease;
  /** Without hooks, and without the contents of `crds/`. */
  objects: KubeObject[];
  hooks: KubeObject[];
  status: 'deployed' | 'failed';
  description: string;
  /** The `.Release.Revision` that the objects were rendered with. The revision's number is never lower. */
  renderedAs?: number;
}

/** The JSON that Helm 3 and 4 store for a revision. Templates are left out: Helm needs none to read or roll back. */
export function helmRecord(revision: HelmRevision, version: number, firstDeployed: string | undefined): JsonMap {
  const { chart, objects, hooks, status, description } = revision;
  const metadata = { apiVersion: 'v2', name: chart.name, version: '0.0.0', ...withTextScalars(chart.metadata) };
  const now = new Date().toISOString();
  const sourceOf = ({ kind, metadata }: KubeObject): string =>
    `${stringAt(chart.metadata, 'name') ?? chart.name}/templates/${kind.toLowerCase()}-${metadata.name}.yaml`;
  return {
    name: chart.name,
    namespace: chart.namespace,
    version,
    info: { first_deployed: firstDeployed ?? now, last_deployed: now, description, status },
    chart: { metadata, templates: [], values: chart.defaults ?? {} },
    config: chart.values,
    manifest: objects.map((object) => `---\n# Source: ${sourceOf(object)}\n${toYaml(object)}`).join(''),
    hooks: hooks.map((hook) => hookRecord(hook, sourceOf(hook))),
    apply_method: 'ssa',
  };
}

function hookRecord(hook: KubeObject, path: string): JsonMap {
  const { annotations = {} } = hook.metadata;
  // Keep empty words: an empty annotation must not give an empty list, which Helm reads as before-hook-creation.
  const words = (key: string): string[] => annotations[key]?.split(',').map((word) => word.trim().toLowerCase()) ?? [];
  return {
    name: hook.metadata.name,
    kind: hook.kind,
    path,
    manifest: toYaml(hook),
    events: words('helm.sh/hook'),
    weight: parseHookWeight(annotations['helm.sh/hook-weight'] ?? '') ?? 0,
    delete_policies: words('helm.sh/hook-delete-policy'),
    last_run: { phase: 'Unknown' },
  };
}

/** The `data` of a release Secret. It is base64 twice: once for Helm and once for the Kubernetes API. */
export async function encodeHelmRecord(record: JsonMap): Promise<JsonMap> {
  const encoded = (await compress(stringifyJson(record))).toString('base64');
  return { release: Buffer.from(encoded).toString('base64') };
}

export function decodeHelmRecord(secret: KubeObject): JsonMap {
  const bytes = Buffer.from(bytesAt(secret, 'release').toString(), 'base64');
  // Early releases of Helm did not compress.
  const [, record] = attempt(() => parseJsonMap((bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString()));
  if (record && isMap(record.info)) return record;
  throw damaged(refOf(secret), 'it is not a Helm release record');
}

export interface HelmContent {
  chart: Omit<ChartRelease, keyof ReleaseName>;
  /** As the chart rendered them, nulls included. An object in the release's namespace may not name it. */
  objects: KubeObject[];
}

export function contentOfHelmRecord(secret: KubeObject): HelmContent {
  const record = decodeHelmRecord(secret);
  const chart = {
    metadata: mapAt(record, 'chart', 'metadata'),
    values: mapAt(record, 'config'),
    defaults: mapAt(record, 'chart', 'values'),
  };
  const manifest = stringAt(record, 'manifest') ?? '';
  const objects = parseYamlDocuments(manifest, `the manifest in ${describeObject(secret)}`)
    .flatMap((document) =>
      stringAt(document, 'kind')?.endsWith('List') && !isObject(document) ? mapsAt(document, 'items') : [document],
    )
    .filter(isObject);
  return { chart, objects };
}

function isObject(value: Json): value is KubeObject {
  return Boolean(stringAt(value, 'apiVersion') && stringAt(value, 'kind') && stringAt(value, 'metadata', 'name'));
}
