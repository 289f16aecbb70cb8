import type { Discovery } from '../../kube/cluster.ts';
import type { Problem } from '../../model/errors.ts';
import { mapsAt, stringAt } from '../../model/json.ts';
import { suggestion } from '../../model/nearest.ts';
import {
  describeObject,
  groupKindOf,
  groupOf,
  isCrd,
  type KubeObject,
  type TypeRef,
  versionOf,
} from '../../model/object.ts';
import type { RenderedObject } from '../../model/rendered.ts';
import { problem } from '../notes.ts';

export interface DefinedType extends TypeRef {
  plural: string;
  namespaced: boolean;
}

/** The types that a CustomResourceDefinition serves; none for any other object. */
export function typesDefinedBy(object: KubeObject): DefinedType[] {
  if (!isCrd(object)) return [];
  return mapsAt(object, 'spec', 'versions')
    .filter((version) => version.served !== false)
    .map((version) => ({
      apiVersion: `${stringAt(object, 'spec', 'group')}/${stringAt(version, 'name')}`,
      kind: stringAt(object, 'spec', 'names', 'kind') ?? '',
      plural: stringAt(object, 'spec', 'names', 'plural') ?? '',
      namespaced: stringAt(object, 'spec', 'scope') !== 'Cluster',
    }));
}

/** Whether kubectl would read `name` as this type. */
export function isNamedBy(type: DefinedType, name: string): boolean {
  const suffixes = ['', `.${groupOf(type)}`, `.${versionOf(type)}.${groupOf(type)}`];
  const words = [type.kind.toLowerCase(), type.plural];
  return words.some((word) => suffixes.some((suffix) => word + suffix === name.toLowerCase()));
}

/** Only for ordering without a cluster; a plan asks discovery. */
const USUALLY_CLUSTER_SCOPED =
  /^(Cluster\w+|\w+Class|\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?|Namespace|Node|PersistentVolume|CustomResourceDefinition|APIService|CSIDriver)$/;

function unknownType(manifest: string, object: KubeObject, discovery: Discovery): Problem {
  const served = discovery.resources.filter((resource) => resource.kind === object.kind);
  const kinds = discovery.resources.map((resource) => resource.kind);
  return problem(
    manifest,
    `${describeObject(object)}: the cluster does not serve ${object.kind} in ${object.apiVersion}, and no CRD of this run adds it`,
    served.length > 0
      ? `Use ${served.map((resource) => resource.apiVersion).join(' or ')}.`
      : `Correct the kind, or add its CustomResourceDefinition to a selected manifest.${suggestion(object.kind, kinds)}`,
  );
}

/** Gives each namespaced object its namespace, and takes it from each cluster-scoped one. */
export function resolveNamespaces(
  manifest: string,
  objects: RenderedObject[],
  { discovery, definedTypes }: { discovery?: Discovery; definedTypes: DefinedType[] },
): { objects: RenderedObject[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const defined = new Map(definedTypes.map((type) => [`${groupKindOf(type)} ${type.apiVersion}`, type]));
  const resolved = objects.map((rendered) => {
    const { object, defaultNamespace } = rendered;
    const type = defined.get(`${groupKindOf(object)} ${object.apiVersion}`) ?? discovery?.find(object);
    if (discovery && !type) problems.push(unknownType(manifest, object, discovery));
    const { namespace: own, ...metadata } = object.metadata;
    const namespaced = type?.namespaced ?? !USUALLY_CLUSTER_SCOPED.test(object.kind);
    const namespace = namespaced ? own || defaultNamespace : undefined;
    if (discovery && type?.namespaced && !namespace) {
      const remedy = "Set metadata.namespace, or the manifest's defaultNamespace in tazuna.yaml.";
      problems.push(problem(manifest, `${describeObject(object)} has no namespace`, remedy));
    }
    return { ...rendered, object: { ...object, metadata: namespace ? { ...metadata, namespace } : metadata } };
  });
  return { objects: resolved, problems };
}
