// Finds the OpenAPI schemas of custom resources.

import { dig, isMap, type JsonMap, mapAt, mapsAt, stringAt } from '../../base/json.ts';
import { failedWith } from '../../kube/kube-error.ts';
import { groupOf, isCrd, type KubeObject, type TypeRef, versionOf } from '../../objects/object.ts';
import type { DesiredContext } from '../context.ts';

/** Undefined for a type that no CRD defines. */
export type SchemaOf = (type: TypeRef) => JsonMap | undefined;

type Server = Pick<DesiredContext, 'cluster' | 'discovery'>;

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

function schemaIn(crd: KubeObject | undefined, type: TypeRef): JsonMap | undefined {
  if (stringAt(crd, 'spec', 'group') !== groupOf(type) || stringAt(crd, 'spec', 'names', 'kind') !== type.kind)
    return undefined;
  const version = mapsAt(crd, 'spec', 'versions').find(({ name }) => name === versionOf(type));
  const schema = dig(version, 'schema', 'openAPIV3Schema');
  return isMap(schema) ? schema : undefined;
}

/** Reads the CRD. If that is forbidden, reads the published OpenAPI schema, which can lag behind for a moment. */
async function liveSchema({ cluster, discovery }: Server, type: TypeRef): Promise<JsonMap | undefined> {
  const resource = discovery.findAnyVersion(type);
  if (!resource) return undefined;
  try {
    return schemaIn(await cluster.get({ ...CRD, name: `${resource.plural}.${groupOf(type)}` }), type);
  } catch (error) {
    if (!failedWith(error, 'forbidden')) throw error;
  }
  const published = mapAt(await cluster.openApi(type.apiVersion), 'components', 'schemas');
  return Object.values(published)
    .filter(isMap)
    .find((schema) =>
      mapsAt(schema, 'x-kubernetes-group-version-kind').some(
        ({ group, kind }) => group === groupOf(type) && kind === type.kind,
      ),
    );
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
