// Finds the OpenAPI schemas of custom resources.

import { TazunaError } from '../../base/errors.ts';
import { dig, isMap, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { failedWith, KubeError } from '../../kube/kube-error.ts';
import { pause } from '../../kube/waiting.ts';
import { groupOf, isCrd, type KubeObject, type TypeRef, versionOf } from '../../objects/object.ts';
import type { DesiredContext } from '../context.ts';

/** Undefined for a type that no CRD defines. */
export type SchemaOf = (type: TypeRef) => JsonMap | undefined;

type Server = Pick<DesiredContext, 'cluster' | 'discovery' | 'runContext'>;

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
/** The server publishes a schema a moment after it starts to serve the kind. */
const PUBLICATION_PAUSES_MS = [0, 100, 200, 400, 800, 1500, 3000, 4000];

function schemaIn(crd: KubeObject | undefined, type: TypeRef): JsonMap | undefined {
  if (stringAt(crd, 'spec', 'group') !== groupOf(type) || stringAt(crd, 'spec', 'names', 'kind') !== type.kind)
    return undefined;
  const version = mapsAt(crd, 'spec', 'versions').find(({ name }) => name === versionOf(type));
  const schema = dig(version, 'schema', 'openAPIV3Schema');
  return isMap(schema) ? schema : undefined;
}

/** The schema of a served type. Going on without it would drop nulls that the object must keep. */
async function publishedSchema({ cluster, runContext }: Server, type: TypeRef): Promise<JsonMap> {
  const describesType = (schema: JsonMap): boolean =>
    mapsAt(schema, 'x-kubernetes-group-version-kind').some(
      ({ group, kind }) => group === groupOf(type) && kind === type.kind,
    );
  for (const ms of PUBLICATION_PAUSES_MS) {
    await pause(ms, runContext.signal);
    const document = await cluster.openApi(type.apiVersion).catch((error: unknown) => {
      if (!(error instanceof KubeError) || error.status !== 404) throw error;
      return null;
    });
    const schema = Object.values(mapAt(document, 'components', 'schemas'))
      .filter(isMap)
      .find(describesType);
    if (schema) return schema;
  }
  const name = `${type.kind} (${type.apiVersion})`;
  throw new TazunaError(
    'cluster',
    `the server publishes no schema for ${name}, so it is unknown which nulls it keeps`,
    {
      remedy:
        'Run again, let this identity get customresourcedefinitions, or remove the nulls from objects of that kind.',
    },
  );
}

/** Reads the CRD or, if that is forbidden, the OpenAPI document. */
async function liveSchema(server: Server, type: TypeRef): Promise<JsonMap | undefined> {
  const { cluster, discovery } = server;
  const resource = discovery.findAnyVersion(type);
  if (!resource) return undefined;
  try {
    return schemaIn(await cluster.get({ ...CRD, name: `${resource.plural}.${groupOf(type)}` }), type);
  } catch (error) {
    if (!failedWith(error, 'forbidden')) throw error;
  }
  return discovery.find(type) && publishedSchema(server, type);
}

/** A CRD among `rendered` wins over the cluster's, because the run applies it first. */
export async function readSchemas(server: Server, types: TypeRef[], rendered: KubeObject[]): Promise<SchemaOf> {
  const keyOf = ({ apiVersion, kind }: TypeRef): string => `${apiVersion} ${kind}`;
  const crds = rendered.filter(isCrd);
  const entries = [...new Map(types.map((type) => [keyOf(type), type]))].map(async ([key, type]) => {
    const planned = crds.map((crd) => schemaIn(crd, type)).find((schema) => schema !== undefined);
    return [key, planned ?? (await liveSchema(server, type))] as const;
  });
  const schemas = new Map(await Promise.all(entries));
  return (type) => schemas.get(keyOf(type));
}
